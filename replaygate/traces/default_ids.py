"""Ids for traces that have none of their own."""

from replaygate.model.trace import Trace


class DefaultIds:
    """Names the traces that have no id: `FILE:LINE`, and `FILE:LINE#2` for the next on that line."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._line = self._count = 0

    def named(self, trace: Trace) -> Trace:
        if not trace.id:
            self._count = self._count + 1 if trace.line == self._line else 1
            self._line = trace.line
            trace.id = f"{self.file}:{trace.line}" + (f"#{self._count}" if self._count > 1 else "")
            trace.id_is_place = True
        return trace
