"""Verdicts that wait in a temporary file, so that a run of any size stays out of memory."""

import pickle
from collections.abc import Iterator
from typing import IO

from replaygate.model.verdict import Verdict


class Spool:
    """Takes an empty temporary file. Add every verdict before reading any back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def add(self, verdict: Verdict) -> int:
        """Returns its offset, for `at`."""
        offset = self._size
        self._size += self._file.write(pickle.dumps(verdict, pickle.HIGHEST_PROTOCOL))
        return offset

    def at(self, offset: int) -> Verdict:
        self._file.seek(offset)
        verdict: Verdict = pickle.load(self._file)
        return verdict

    def __iter__(self) -> Iterator[Verdict]:
        self._file.seek(0)
        while self._file.tell() < self._size:
            yield pickle.load(self._file)
