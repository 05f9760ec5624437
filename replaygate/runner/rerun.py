"""The command that shows one failing trace again."""

import os
import shlex

from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.codes import NEED_THE_WHOLE_RUN
from replaygate.model.verdict import Verdict
from replaygate.runner.options import RunOptions

_LONGEST_ID = 200


def rerun_command(verdict: Verdict, options: RunOptions, scanner: SecretScanner, scope: str = "trace") -> str:
    """A failure that only a noise test finds needs the `scope` of that test: "id" or "run"."""
    has_usable_id = verdict.id_digest is None and _can_be_typed(verdict.id) and not verdict.id_is_place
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


def _can_be_typed(text: str) -> bool:
    """Reports escape anything else, and the escaped form would name another trace."""
    return text.isprintable() and "##[" not in text and len(text) <= _LONGEST_ID


def _as_operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path
