"""Runs git. No other module starts it."""

import os
from subprocess import PIPE, Popen
from typing import Any, NamedTuple

from replaygate.errors import ReplaygateError


class GitResult(NamedTuple):
    status: int
    output: bytes
    complaint: str
    """The first line of its stderr."""


def start_git(*words: str, needed_for: str = "git:REF:PATH", **options: Any) -> Popen[bytes]:
    """A process whose stdout is a pipe. `options` go to Popen."""
    try:
        return Popen(["git", "--literal-pathspecs", *words], stdout=PIPE, **options)
    except OSError as error:
        raise ReplaygateError(f"{needed_for} needs git, which cannot be run: {error.strerror}") from error


def run_git(
    *words: str,
    environment: dict[str, str] | None = None,
    needed_for: str = "git:REF:PATH",
    given: bytes = b"",
) -> GitResult:
    """`given` is its stdin."""
    variables = os.environ | (environment or {})
    with start_git(*words, needed_for=needed_for, stdin=PIPE, stderr=PIPE, env=variables) as git:
        output, errors = git.communicate(given)
    return GitResult(git.returncode, output, errors.decode(errors="replace").strip().partition("\n")[0])
