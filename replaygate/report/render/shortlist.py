"""Chooses what a report of limited size shows, in little memory."""

import heapq
import pickle
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from replaygate.model.verdict import Finding
from replaygate.report.render.wording import counted

_IN_MEMORY = 1 << 20
_FIRST_OF_ITS_KIND, _FAILING, _WARNED, _ACCEPTED, _CLEAN = range(5)


class Choice(NamedTuple):
    entries: Iterator[str]
    """In input order."""
    failing: int
    passing: int
    failing_left_out: int
    passing_left_out: int

    def left_out(self, noun: str) -> list[str]:
        """A sentence about what was not chosen, or none."""
        parts = [counted(self.failing_left_out, f"failing {noun}")] if self.failing_left_out else []
        parts += [counted(self.passing_left_out, f"passing {noun}")] if self.passing_left_out else []
        advice = " The text and jsonl reports list every failure." if self.failing_left_out else ""
        return [f"Left out for size: {' and '.join(parts)}.{advice}"] if parts else []


class _Queue:
    """The entries of one rank. They are spooled to a file, since later entries may push them out."""

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self.sizes = array("L")
        self.size = 0
        self.offered = 0

    def first(self, count: int) -> Iterator[tuple[int, str]]:
        self.file.seek(0)
        for _ in range(count):
            yield pickle.load(self.file)


class Shortlist:
    """Prefers the first failure of each check and rule, then other failures, warnings, and what passes."""

    def __init__(self, max_entries: int, max_bytes: int) -> None:
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._queues = [_Queue() for _ in range(_CLEAN + 1)]
        self._kinds: set[tuple[str, str | None]] = set()
        self._position = 0

    def offer(self, findings: Sequence[Finding], render: Callable[[], str]) -> None:
        """`render` is called only if there may be room for its entry."""
        queue = self._queues[self._rank(findings)]
        queue.offered += 1
        if len(queue.sizes) < self._max_entries and queue.size < self._max_bytes:
            entry = render()
            self._position += 1
            pickle.dump((self._position, entry), queue.file)
            queue.sizes.append(len(entry.encode()))
            queue.size += queue.sizes[-1]

    def choose(self, *, reserved_entries: int = 0, reserved_bytes: int = 0) -> Choice:
        """Call it once, after the last offer. What is reserved is taken off the limits."""
        slots, room = self._max_entries - reserved_entries, self._max_bytes - reserved_bytes
        kept = [0] * len(self._queues)
        for rank, size in ((rank, size) for rank, queue in enumerate(self._queues) for size in queue.sizes):
            slots, room = slots - 1, room - size
            if slots < 0 or room < 0:
                break
            kept[rank] += 1
        offered = [queue.offered for queue in self._queues]
        failing, passing = sum(kept[:_WARNED]), sum(kept[_WARNED:])
        left_out = sum(offered[:_WARNED]) - failing, sum(offered[_WARNED:]) - passing
        return Choice(self._merged(kept), failing, passing, *left_out)

    def _rank(self, findings: Sequence[Finding]) -> int:
        kinds = {(finding.code, finding.rule) for finding in findings if finding.status == "new"}
        if not kinds:
            if any(finding.status == "warning" for finding in findings):
                return _WARNED
            return _ACCEPTED if findings else _CLEAN
        if kinds <= self._kinds:
            return _FAILING
        self._kinds |= kinds
        return _FIRST_OF_ITS_KIND

    def _merged(self, kept: list[int]) -> Iterator[str]:
        with ExitStack() as files:
            for queue in self._queues:
                files.enter_context(queue.file)
            for _, entry in heapq.merge(*map(_Queue.first, self._queues, kept)):
                yield entry
