"""Starts the user's command, and explains why it may have asked no model."""

import subprocess
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from replaygate.errors import ReplaygateError
from replaygate.record.capture.routes import Route

_LISTED = 5


def start(argv: Sequence[str], environment: Mapping[str, str], **options: Any) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(argv, env=environment, **options)
    except OSError as error:
        raise ReplaygateError(f"{argv[0]} cannot be run: {error.strerror}") from None


def ending(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


def listed(requests: Collection[str]) -> str:
    return ", ".join(list(requests)[:_LISTED]) + (" and more" if len(requests) > _LISTED else "")


def no_request(status: int | None, others: Collection[str], routes: Sequence[Route]) -> str:
    """`status` is None for a command that had not ended."""
    if others:
        return f"no model request came; the command sent only {listed(others)}"
    if status:
        return f"no model request came: the command {ending(status)} before it sent one"
    variables = ", ".join(route.variable for route in routes)
    return (
        "no model request came. Most likely the code passes its own base URL, or loads one from a file, "
        f"or runs in a container, or asked no model. Its client must take the URL from one of {variables}"
    )
