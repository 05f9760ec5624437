"""Writes the recording, and the journal that keeps finished rows through a failure or a kill."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.model.trace import JsonObject
from replaygate.record.replay.trial import Trial
from replaygate.report.render.escaping import json_line
from replaygate.stack.recording import Recording
from replaygate.traces import Source, read_source


def recorded_row(trial: Trial, shared: Recording) -> JsonObject:
    recording = replace(shared, stopped=trial.stopped, fixture_fingerprint=trial.case.fixture.fingerprint)
    return trial.row | {"recording": to_builtins(recording)}


def write_recording(out: str, rows: Iterable[JsonObject], fixture_ids: Sequence[str]) -> None:
    """Writes the rows in the order of the fixtures. Rows of a fixture that is gone come last."""
    order = {name: index for index, name in enumerate(fixture_ids)}
    rows = sorted(rows, key=lambda row: (order.get(row["id"], len(order)), row["id"], row["trial"]))
    with atomic_writer(out) as file:
        file.writelines(json_line(row) + "\n" for row in rows)


def read_rows(path: str) -> Iterator[JsonObject | InputError]:
    if os.path.isfile(path) and os.path.getsize(path):
        for trace in read_source(Source(path, path), input_format="native"):
            if isinstance(trace, InputError):
                yield trace
            else:
                yield (trace.row or {}) | {"id": trace.id, "trial": trace.trial}


class Journal:
    """A file beside the recording, to which each row is added as soon as it is finished."""

    def __init__(self, out: str) -> None:
        self.path = f"{out}.partial"
        self.is_new = not os.path.exists(self.path)

    def open(self) -> None:
        """Fails before any request if the file cannot be written. Also ends a line that a kill cut short."""
        self._append("\n")

    def add(self, row: JsonObject) -> None:
        self._append(json_line(row) + "\n")

    def remove(self) -> None:
        Path(self.path).unlink(missing_ok=True)

    def _append(self, text: str) -> None:
        try:
            os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
            with open(self.path, "a", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise ReplaygateError(f"{self.path}: cannot be written: {error.strerror}") from None
