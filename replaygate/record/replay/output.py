"""Writes the recording, and the journal that keeps finished rows through a failure or a kill."""

import os
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from msgspec import to_builtins
from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer, named_failure
from replaygate.model.trace import JsonObject
from replaygate.record.replay.trial import Trial
from replaygate.report.render.escaping import json_line
from replaygate.stack.recording import Recording
from replaygate.traces import Source, read_source


def recorded_row(trial: Trial, shared: Recording, stack_parts: Mapping[str, str]) -> JsonObject:
    """`stack_parts` has the parts for the files that the agent read, which the shared fingerprint lacks."""
    recording = replace(
        shared,
        stopped=trial.stopped,
        missing_result=trial.missing_result,
        stack_fingerprint=shared.stack_fingerprint | dict(sorted(stack_parts.items())),
        fixture_fingerprint=trial.case.fixture.fingerprint,
        traffic=trial.traffic,
    )
    stored = to_builtins(recording)
    for optional in ("missing_result", "traffic"):
        if stored[optional] is None:
            del stored[optional]
    return trial.row | {"recording": stored}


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


def rows_except(out: str, ids: Container[str]) -> Iterator[JsonObject]:
    """The rows that a run with --id must keep."""
    for row in read_rows(out):
        if isinstance(row, InputError):
            raise InputError(row.file, row.line, f"{row.cause}; --id would lose this row")
        if row["id"] not in ids:
            yield row


def journal_path(out: str) -> str:
    return f"{os.path.realpath(out) if os.path.islink(out) else out}.partial"


class Journal:
    """A file beside the recording, to which each row is added as soon as it is finished."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.is_new = not os.fstat(file.fileno()).st_size
        self.is_needed = not self.is_new

    def add(self, row: JsonObject) -> None:
        self.is_needed = True
        with named_failure(self._file.name):
            # The first line break ends a line that a kill cut short.
            self._file.write(f"\n{json_line(row)}\n".encode())
            self._file.flush()


@contextmanager
def open_journal(out: str) -> Iterator[Journal]:
    """Fails before any request if the file cannot be written, or if another run is writing this recording."""
    path = journal_path(out)
    with named_failure(path):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        file = open(path, "ab")  # noqa: SIM115
    try:
        if not _lock(file):
            raise ReplaygateError(
                f"another replay is writing {out}. Wait for it, or give one run several --id options"
            )
        journal = Journal(file)
        try:
            yield journal
        finally:
            if not journal.is_needed:
                # Elsewhere it is removed while it is locked, but Windows removes no open file.
                if sys.platform == "win32":
                    file.close()
                with suppress(OSError):
                    os.unlink(path)
    finally:
        with suppress(OSError):
            file.close()


def _lock(file: BinaryIO) -> bool:
    """Whether no other run has the journal. The lock ends with the process, even after a kill."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # Some network file systems have no locks.
        return True
