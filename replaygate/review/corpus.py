"""The traces that a review command is given, and a policy's findings on one."""

from collections.abc import Callable, Iterable, Iterator

from replaygate.baseline.waivers import Waivers
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, key_of
from replaygate.runner.inputs import read_inputs, skipped_line
from replaygate.traces import find_sources


def read_traces(
    paths: Iterable[str], warn: Callable[[str], None], input_format: str | None = None
) -> Iterator[Trace]:
    """Reports each unreadable record to `warn`, and then raises: reviewing part of a corpus would mislead."""
    errors = traces = 0
    sources = find_sources(paths, lambda path: warn(skipped_line(path)))
    for outcome in read_inputs(sources, input_format):
        if isinstance(outcome, InputError):
            errors += 1
            warn(f"error: {outcome}")
        else:
            traces += 1
            yield outcome
    if errors:
        raise ReplaygateError("not every trace could be read")
    if not traces:
        raise ReplaygateError("there is no trace to read")


class WaivingGate:
    """A gate with its waivers applied."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._waivers = Waivers(gate.policy, str)

    def failing(self, trace: Trace) -> list[Finding]:
        """Not masked."""
        found = self.gate.findings(trace)
        key, shown_id = (key_of(trace.id), self.gate.scanner.mask(trace.id)) if found else ("", "")
        failing = (each for each in found if each.status == "new")
        return [each for each in failing if not self._waivers.covers(key, each, shown_id)]
