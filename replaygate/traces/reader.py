"""Reads traces from a file, a piece of one, or a value in memory."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from replaygate.errors import InputError
from replaygate.model.trace import Json, Trace
from replaygate.text import without_bom
from replaygate.traces.default_ids import DefaultIds
from replaygate.traces.io.files import read_records
from replaygate.traces.io.lines import MAX_LINE, Record, is_whole, read_lines
from replaygate.traces.io.pieces import NeedsWholeFileError, Piece, piece_records, pieces_of
from replaygate.traces.io.sources import Source
from replaygate.traces.native.reading import read_row
from replaygate.traces.native.shared_history import SHARED_HISTORY, SharedHistories
from replaygate.traces.registry import NATIVE
from replaygate.traces.shapes import ShapeError, describe


def read_source(
    source: Source, *, input_format: str | None = None, fixtures: bool = False
) -> Iterator[Trace | InputError]:
    """Errors are yielded, and reading goes on after them. Their text may quote keys of the input."""
    outcomes = traces_in(read_records(source), source.name, input_format, fixtures, True)
    return chain([next(outcomes, InputError(source.name, None, "the file holds no trace"))], outcomes)


def read_value(value: Json, name: str, line: int = 1, *, fixtures: bool = False) -> list[Trace]:
    """The traces in a record or a list of messages. Raises InputError."""
    traces = []
    for outcome in traces_in([(line, value, 0)], name, None, fixtures, True):
        if isinstance(outcome, InputError):
            raise outcome
        traces.append(outcome)
    return traces


def split_source(source: Source, piece_bytes: int) -> Iterator[Piece] | None:
    """None unless the source is a plain file of JSON Lines whose first record stands alone."""
    if source.path is None or not os.path.isfile(source.path):
        return None
    try:
        with open(source.path, "rb") as stream:
            first = without_bom(stream.readline(MAX_LINE))
        if not (first.lstrip().startswith(b"{") and is_whole(first)):
            return None
        if not list(traces_in(read_lines([first], source.name, 1), source.name, None, False, False)):
            return None
    except (OSError, NeedsWholeFileError):
        return None
    return pieces_of(source, source.path, max(piece_bytes, 1))


def read_piece(piece: Piece, *, input_format: str | None = None) -> Iterator[Trace | InputError]:
    """Raises NeedsWholeFileError, unless the piece runs to the end of the file."""
    return traces_in(piece_records(piece), piece.source.name, input_format, False, piece.end is None)


def traces_in(
    records: Iterable[Record], name: str, input_format: str | None, fixtures: bool, whole_file: bool
) -> Iterator[Trace | InputError]:
    ids = DefaultIds(name)
    reads_native = input_format in (None, NATIVE)
    others, histories = None, SharedHistories(whole_file)
    try:
        for line, record, size in records:
            if (
                type(record) is dict
                and (record.get("candidate") is not None or (fixtures and record.get("context") is not None))
                and reads_native
            ):
                try:
                    trace = read_row(record, name, line)
                    if trace.is_live and SHARED_HISTORY in record:
                        record, size = histories.whole_row(record, size)
                        trace = read_row(record, name, line)
                    if fixtures and record.get("context") is None:
                        raise ShapeError("a fixture needs a `context`")
                except ShapeError as error:
                    yield InputError(name, line, str(error))
                else:
                    trace.size = size
                    yield trace if trace.id else ids.named(trace)
            elif type(record) is InputError:
                yield record
            elif input_format == NATIVE:
                cause = f"expected a row with a `candidate`, but found {describe(record)}"
                yield InputError(name, line, cause)
            else:
                if others is None:
                    from replaygate.traces.records import RecordReader

                    others = RecordReader(ids, input_format, whole_file)
                for outcome in others.read(record, line):
                    if type(outcome) is Trace:
                        outcome.size = size
                    yield outcome
    except InputError as error:
        yield error
    if others is not None:
        yield from others.finish()
