"""Runs a command behind the proxy, and writes its conversations however it ends."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress

from msgspec import Struct

from replaygate.errors import ReplaygateError
from replaygate.extras import require
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import SecretScanner
from replaygate.record.capture import command
from replaygate.record.capture.routes import certain_routes
from replaygate.record.capture.rows import Captured, captured
from replaygate.record.capture.server import listening
from replaygate.record.processes import kill_tree
from replaygate.report.render.escaping import json_line

_SECONDS_TO_END = 1
_SECONDS_AFTER_SIGTERM = 3


class RecordResult(Struct, frozen=True):
    captured: Captured
    status: int | None
    """The command's. None if the run was interrupted."""


def record(
    argv: Sequence[str], out: str, scanner: SecretScanner, notify: Callable[[str], None]
) -> RecordResult:
    """Raises ReplaygateError, and leaves `out` as it was, if there is no conversation to write."""
    require("httpx", extra="replay", needed_for="record")
    from replaygate.record.capture.proxy import Proxy

    routes = certain_routes(os.environ, notify)
    # Opened first: once real tools have run, it is too late to find that it cannot be written.
    with atomic_writer(out) as file, closing(Proxy(routes)) as proxy:
        with listening(routes, proxy.handle) as environment:
            status = _run(argv, environment)
        inherited = (secret.value for secret in scanner.secrets_in(dict(os.environ)))
        keys = {*proxy.keys, *inherited}
        result = captured(list(proxy.exchanges), keys, scanner)
        if not proxy.exchanges:
            cause = (
                "interrupted" if status is None else command.no_request(status, proxy.other_requests, routes)
            )
            raise ReplaygateError(f"{out} was not written: {cause}")
        if not result.rows:
            cause = next(iter([*result.errors, *result.unanswered]), "every reply was empty")
            raise ReplaygateError(f"{out} was not written, since no model's reply was recorded: {cause}")
        file.writelines(json_line(row) + "\n" for row in result.rows)
    if passed := [each for each in proxy.other_requests if not each.startswith(("GET ", "HEAD "))]:
        notify(f"note: these requests are not recorded: {command.listed(passed)}.")
    return RecordResult(result, status)


def _run(argv: Sequence[str], environment: Mapping[str, str]) -> int | None:
    """The command stays in our process group, so it keeps the terminal and gets Ctrl-C itself."""
    child = command.start(argv, environment)
    with suppress(KeyboardInterrupt):
        return child.wait()
    with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_END)
        child.terminate()
        child.wait(_SECONDS_AFTER_SIGTERM)
    if child.poll() is None:
        kill_tree(child.pid)
        child.wait()
    return None
