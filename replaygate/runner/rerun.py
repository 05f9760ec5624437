"""The commands that a report offers for one trace: to show it again, and to find the edit behind it."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress

from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.locations import Location
from replaygate.model.codes import NEED_A_BASELINE, NEED_THE_WHOLE_RUN
from replaygate.model.verdict import Verdict
from replaygate.runner.options import RunOptions

_LONGEST_ID = 200
_MAIN_BRANCHES = (
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
)


def rerun_command(verdict: Verdict, options: RunOptions, scanner: SecretScanner, scope: str = "trace") -> str:
    """A failure that only a noise test finds needs the `scope` of that test: "id" or "run"."""
    has_usable_id = _has_usable_id(verdict)
    by_id = ["--id", verdict.id] if has_usable_id and scope != "run" else []
    codes = {finding.code for finding in verdict.failing}
    if verdict.absent or scope != "trace" or codes & NEED_THE_WHOLE_RUN:
        words = ["check", *map(_as_operand, options.paths), *by_id]
        words += ["--stack", options.stack] if options.stack else ["--no-stack"] * options.no_stack
    elif not os.path.isfile(verdict.file) and verdict.file not in options.paths:
        words = ["explain", "-", *by_id]
    elif has_usable_id:
        words = ["explain", _as_operand(verdict.file), *by_id]
        words += ["--trial", str(verdict.trial)] if verdict.trial else []
    else:
        words = ["explain", _as_operand(verdict.source)]
    words += ["--policy", options.policy]
    words += ["--baseline", options.baseline] if options.baseline else []
    words += ["--input-format", options.input_format] if options.input_format else []
    return shlex.join(["replaygate", *map(scanner.mask, words)])


def blame_command(
    verdict: Verdict, options: RunOptions, scanner: SecretScanner, base_in: Callable[[str], str]
) -> str | None:
    """None unless `replay` recorded the trace, and it fails for what the agent did.

    A stale recording must be recorded again first, as its failure says nothing about today's stack.
    `base_in` gives the ref for a recording's folder, unless the baseline names one.
    """
    codes = {finding.code for finding in verdict.failing}
    is_recording = verdict.recording is not None and "stack_fingerprint" in verdict.recording
    if not (is_recording and codes - NEED_A_BASELINE) or "stale_trace" in codes:
        return None
    if not (_has_usable_id(verdict) and os.path.isfile(verdict.file)):
        return None
    base = Location.parse(options.baseline or "").ref or base_in(os.path.dirname(verdict.file) or ".")
    words = [_as_operand(verdict.file), "--id", verdict.id, "--base", base, "--policy", options.policy]
    return shlex.join(["replaygate", "blame", *map(scanner.mask, words)])


def main_branch(folder: str) -> str:
    """The name that it has in this clone, or else `main`."""
    from replaygate.git import run_git

    with suppress(ReplaygateError):
        listing = run_git("-C", folder, "for-each-ref", "--format=%(refname)", *_MAIN_BRANCHES).output
        for ref in _MAIN_BRANCHES:
            if ref.encode() in listing.split():
                return ref.split("/", 2)[2]
    return "main"


def _has_usable_id(verdict: Verdict) -> bool:
    return verdict.id_digest is None and _can_be_typed(verdict.id) and not verdict.id_is_place


def _can_be_typed(text: str) -> bool:
    """Reports escape anything else, and the escaped form would name another trace."""
    return text.isprintable() and "##[" not in text and len(text) <= _LONGEST_ID


def _as_operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path
