"""Outcomes that a local worker leaves in a file, since a file that cannot be split may have any number."""

import os
import pickle
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from msgspec import Struct

from replaygate.runner.judging import Outcome

MAX_HELD = 1000


class _Stored(Struct, frozen=True):
    """Can be read once."""

    path: str

    def __iter__(self) -> Iterator[Outcome]:
        with open(self.path, "rb") as file:
            while file.peek(1):
                yield pickle.load(file)
        os.remove(self.path)


class Overflow(Struct, frozen=True):
    """A run's temporary folder. It is made only when it is needed, so most runs need no writable disk."""

    name: str

    def hold(self, outcomes: Iterator[Outcome]) -> Iterable[Outcome]:
        """All the outcomes, in a form that is small enough to send to another process."""
        first = list(islice(outcomes, MAX_HELD))
        if len(first) < MAX_HELD:
            return first
        os.makedirs(self._folder, 0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            for outcome in chain(first, outcomes):
                file.write(pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL))
        return _Stored(file.name)

    def remove(self) -> None:
        with suppress(OSError):
            shutil.rmtree(self._folder)

    @property
    def _folder(self) -> str:
        return os.path.join(tempfile.gettempdir(), self.name)
