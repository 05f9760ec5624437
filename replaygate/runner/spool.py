"""Verdicts or traces that wait in a temporary file, so that a run of any size stays out of memory."""

import pickle
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Takes an empty temporary file. Add every item before reading any back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def add(self, item: Item) -> int:
        """Returns its offset, for `at`."""
        offset = self._size
        self._size += self._file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        return offset

    def at(self, offset: int) -> Item:
        self._file.seek(offset)
        item: Item = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        while self._file.tell() < self._size:
            yield pickle.load(self._file)
