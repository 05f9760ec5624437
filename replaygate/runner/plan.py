"""Everything that is decided before a run starts. Its stages read this and cannot change it."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from replaygate.engine import Gate
from replaygate.model.verdict import Detail, key_of
from replaygate.runner.judging import Outcome, Request
from replaygate.runner.options import RunOptions


class RunPlan(Struct, frozen=True):
    gate: Gate
    options: RunOptions
    detail: Detail = Detail()
    """What the reports need."""
    progress: Callable[[Iterable[Outcome]], Iterable[Outcome]] = iter
    """Passes the outcomes through unchanged, and may count them on a terminal."""
    is_excerpt: bool = False
    """The user selected these traces, so what they lack says nothing about their run."""
    earlier_errors: int = 0
    """How many unreadable rows were reported while the traces were selected."""

    @property
    def request(self) -> Request:
        """How the candidate's traces are judged."""
        options = self.options
        every_trace = Detail(clean_traces=options.baseline is not None or options.stack is not None)
        keys = frozenset(map(key_of, options.trace_ids)) or None
        return Request(self.detail | every_trace, keys, options.input_format, options.baseline is not None)
