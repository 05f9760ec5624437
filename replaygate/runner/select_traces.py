"""Picks the traces that `explain` shows."""

from collections.abc import Iterator

from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import Trace
from replaygate.runner.run import Run
from replaygate.traces import read_source

_IDS_SHOWN = 5


def pick_traces(run: Run, line: int | None, trial: int | None) -> list[Trace]:
    """At least one trace, unless only the baseline can have the id.

    An unreadable row is an error, as it may have been the one that was meant.
    """
    wanted = run.options.trace_id
    picked: list[Trace] = []
    ids: dict[str, None] = {}
    for trace in _traces(run, line):
        if len(ids) <= _IDS_SHOWN or trace.id == wanted:
            ids[trace.id] = None
        if wanted is None and line is None and len(ids) > 1:
            picked.clear()
        elif wanted in (None, trace.id) and trial in (None, trace.trial) and _is_on(line, trace):
            picked.append(trace)
    if picked or (run.options.baseline and wanted is not None and wanted not in ids):
        return picked
    asked = {"id": wanted, "trial": trial, "line": line}
    what = ", ".join(f"{name} {value}" for name, value in asked.items() if value is not None)
    cause = f"no trace has {what}" if what else "name one trace, with --id ID or PATH:LINE"
    known = ", ".join(list(ids)[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else "")
    raise ReplaygateError(run.gate.scanner.mask(f"{cause}. Ids here: {known}" if ids else cause))


def _traces(run: Run, line: int | None) -> Iterator[Trace]:
    for source in run.sources(run.options.paths):
        if isinstance(source, InputError):
            raise source
        for trace in read_source(source, input_format=run.options.input_format):
            if isinstance(trace, Trace):
                yield trace
            elif line is None or trace.line in (None, line):
                run.fail(trace)


def _is_on(line: int | None, trace: Trace) -> bool:
    return line in (None, trace.line) or any(call.line == line for call in trace.calls)
