"""Verdicts that wait in a temporary file, so that a run of any size stays out of memory."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from replaygate.model.verdict import Verdict


class Spool:
    """Add every verdict before reading any back."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = 0

    def add(self, verdict: Verdict) -> int:
        """Returns its offset, for `at`."""
        offset = self._size
        self._size += self._file.write(pickle.dumps(verdict, pickle.HIGHEST_PROTOCOL))
        return offset

    def at(self, offset: int) -> Verdict:
        self._file.seek(offset, os.SEEK_SET)
        verdict: Verdict = pickle.load(self._file)
        return verdict

    def __iter__(self) -> Iterator[Verdict]:
        self._file.seek(0)
        while self._file.tell() < self._size:
            yield pickle.load(self._file)


@contextmanager
def open_spool() -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file)
