"""The `where` of an expected call: CEL that comes from a row, and so is compiled as the row is read."""

from functools import lru_cache

from replaygate import extras
from replaygate.errors import InputError
from replaygate.model.trace import Trace

MAX_COMPILED = 1024


def conditions_in(trace: Trace) -> list[str]:
    return [each.where for each in trace.expect.must_call if each.where is not None] if trace.expect else []


def validated(trace: Trace | InputError) -> Trace | InputError:
    """The trace, or the error in its place. Raises ReplaygateError if it needs an extra that is missing."""
    for text in conditions_in(trace) if isinstance(trace, Trace) else ():
        needed_for = f"{trace.file}:{trace.line}: `where` in `expect.must_call`"
        extras.require("cel_expr_python.cel", extra="cel", needed_for=needed_for)
        if cause := _mistake_in(text):
            return bad_condition(trace.file, trace.line, cause)
    return trace


def bad_condition(file: str, line: int | None, cause: str) -> InputError:
    return InputError(file, line, f"`where` in `expect.must_call` {cause}")


@lru_cache(MAX_COMPILED)
def _mistake_in(text: str) -> str | None:
    from replaygate.checks.rules.cel.program import Program

    try:
        Program(text)
    except ValueError as error:
        return str(error)
    return None
