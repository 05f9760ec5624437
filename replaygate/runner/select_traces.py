"""Selects the traces that `explain` shows."""

from collections.abc import Callable

from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import Trace
from replaygate.runner.inputs import find_inputs, read_inputs
from replaygate.runner.options import RunOptions
from replaygate.text import first_few

_IDS_SHOWN = 5


def select_traces(
    options: RunOptions, line: int | None, trial: int | None, tell: Callable[[str], None]
) -> tuple[list[Trace], int]:
    """At least one trace, unless only the baseline can have the id, and the number of errors.

    An unreadable row is an error, as it may have been the one that was meant.
    """
    wanted, errors = options.trace_ids, 0
    selected: list[Trace] = []
    ids: dict[str, None] = {}
    for source in find_inputs(options.paths, tell):
        if isinstance(source, InputError):
            raise source
        for trace in read_inputs([source], options.input_format):
            if isinstance(trace, InputError):
                if line is None or trace.line in (None, line):
                    errors += 1
                    tell(f"error: {trace}")
                continue
            if len(ids) <= _IDS_SHOWN or trace.id in wanted:
                ids[trace.id] = None
            if not wanted and line is None and len(ids) > 1:
                selected.clear()
            elif options.selects(trace.id) and trial in (None, trace.trial) and _is_on(line, trace):
                selected.append(trace)
    found = {trace.id for trace in selected}
    lacking = [each for each in wanted if each not in found and (each in ids or not options.baseline)]
    if (selected or wanted) and not lacking:
        return selected, errors
    asked = {"id": " or ".join(lacking) or None, "trial": trial, "line": line}
    what = ", ".join(f"{name} {value}" for name, value in asked.items() if value is not None)
    cause = f"no trace has {what}" if what else "name one trace, with --id ID or PATH:LINE"
    raise ReplaygateError(f"{cause}. Ids here: {first_few(ids, _IDS_SHOWN)}" if ids else cause)


def _is_on(line: int | None, trace: Trace) -> bool:
    return line in (None, trace.line) or any(call.line == line for call in trace.calls)
