"""Splits a file of JSON Lines into pieces that workers read side by side."""

from collections.abc import Iterator
from typing import IO

from msgspec import Struct

from replaygate.errors import InputError
from replaygate.traces.io.lines import BUFFER, Record, bounded_lines, read_lines
from replaygate.traces.io.sources import Source, shrunk, unreadable


class NeedsWholeFileError(Exception):
    """A piece of a file holds a record whose meaning depends on other lines."""


class Piece(Struct, frozen=True):
    """Whole lines of a file, by byte offset. `end` is None for all the rest."""

    source: Source
    start: int
    end: int | None
    first_line: int


def pieces_of(source: Source, path: str, piece_bytes: int) -> Iterator[Piece]:
    start, line = 0, 1
    with open(path, "rb") as stream:
        while True:
            lines = 0
            for offset in range(0, piece_bytes, BUFFER):
                chunk = stream.read(min(BUFFER, piece_bytes - offset))
                lines += len(chunk) - len(chunk.replace(b"\n", b""))  # Far quicker than `count`.
            # A piece ends with a line of text, so that a run of blank lines meets its limit whole.
            while chunk and not _ends_with_text_line(chunk):
                chunk = stream.read(BUFFER) if chunk.isspace() else stream.readline(BUFFER)
                lines += chunk.count(b"\n")
            if stream.tell() == start:
                if start < source.size:
                    raise shrunk(source)
                return
            yield Piece(source, start, stream.tell(), line)
            start, line = stream.tell(), line + lines


def _ends_with_text_line(chunk: bytes) -> bool:
    return chunk.endswith(b"\n") and not chunk[chunk.rfind(b"\n", 0, -1) + 1 :].isspace()


def piece_records(piece: Piece) -> Iterator[Record]:
    assert piece.source.path is not None
    try:
        with open(piece.source.path, "rb", BUFFER) as stream:
            stream.seek(piece.start)
            lines = bounded_lines(stream) if piece.end is None else _lines_in(stream, piece.end - piece.start)
            yield from read_lines(lines, piece.source.name, piece.first_line)
            if stream.tell() < (piece.end or piece.source.size):
                raise shrunk(piece.source)
    except OSError as error:
        raise unreadable(piece.source.name, error) from None
    except InputError:
        # It ends the reading of the file, and so must void the later pieces.
        if piece.end is not None:
            raise NeedsWholeFileError from None
        raise


def _lines_in(stream: IO[bytes], size: int) -> Iterator[bytes]:
    for line in bounded_lines(stream):
        yield line
        size -= len(line)
        if size <= 0:
            return
