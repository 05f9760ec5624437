"""Finished rows that outlive a failure or a kill, and the rows of the last recording."""

import os
from collections.abc import Iterator
from contextlib import suppress

from replaygate.errors import InputError, ReplaygateError
from replaygate.model.trace import JsonObject, Trace
from replaygate.report.render.escaping import json_line
from replaygate.traces import Source, read_source


class Journal:
    """A file beside the recording, to which each row is added as soon as it is finished."""

    def __init__(self, out: str) -> None:
        self.path = f"{out}.partial"
        self.is_new = not os.path.exists(self.path)

    def rows(self) -> Iterator[JsonObject]:
        """A line that a kill cut short is work that was not finished."""
        return (row for row in rows_in(self.path) if not isinstance(row, InputError))

    def open(self) -> None:
        """Fails before a model is paid for rows that cannot be kept. Also ends a line that was cut."""
        self._append("\n")

    def add(self, row: JsonObject) -> None:
        self._append(json_line(row) + "\n")

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path)

    def _append(self, text: str) -> None:
        try:
            os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
            with open(self.path, "a", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise ReplaygateError(f"{self.path}: cannot be written: {error.strerror}") from None


def rows_in(path: str) -> Iterator[JsonObject | InputError]:
    if os.path.isfile(path) and os.path.getsize(path):
        for trace in read_source(Source(path, path), input_format="native"):
            yield (
                (trace.row or {}) | {"id": trace.id, "trial": trace.trial}
                if isinstance(trace, Trace)
                else trace
            )
