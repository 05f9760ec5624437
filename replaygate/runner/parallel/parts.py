"""Splits a run's files into parts that can be judged separately, and judges one part."""

import os
import stat
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from replaygate.engine import Gate
from replaygate.errors import InputError
from replaygate.runner.inputs import Sources
from replaygate.runner.judging import Outcome, Request, judge_stream
from replaygate.traces import Piece, Source, read_piece, read_source, split_source

SMALLEST_PIECE = 16 << 10
LARGEST_PIECE = 2 << 20
_PIECES_PER_WORKER = 8
_TYPICAL_COMPRESSION = 6


class Part(Struct, frozen=True):
    number: int
    file_number: int
    work: Source | Piece | InputError
    file_size: int | None = None
    """None for what only this process can read: stdin, a pipe, or an error."""
    weight: int = 0
    """About how many bytes of JSON it holds."""

    def to_the_end(self) -> "Part":
        """A piece grown to cover the rest of its file, for conversations that span lines."""
        assert isinstance(self.work, Piece)
        return replace(self, work=replace(self.work, end=None))


def size_of(source: Source | InputError) -> int | None:
    if isinstance(source, InputError) or source.path is None or source.path.startswith("/dev/fd/"):
        return None
    try:
        status = os.stat(source.path)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) and source.path != "/dev/stdin" else None


def weight_of(source: Source | InputError) -> int:
    is_packed = isinstance(source, Source) and source.name.endswith((".gz", ".zst", ".eval"))
    return (size_of(source) or 0) * (_TYPICAL_COMPRESSION if is_packed else 1)


def piece_size(sources: Sources, workers: int) -> int:
    share = sum(map(weight_of, sources)) // (workers * _PIECES_PER_WORKER)
    return min(max(share, SMALLEST_PIECE), LARGEST_PIECE)


def parts_of(sources: Sources, piece_bytes: int | None) -> Iterator[Part]:
    """In input order. With no `piece_bytes`, each file is one part."""
    number = 0
    for file_number, source in enumerate(sources):
        size, pieces = size_of(source), None
        if isinstance(source, Source) and piece_bytes is not None and (size or 0) > piece_bytes:
            pieces = split_source(source, piece_bytes)
        for work in [source] if pieces is None else pieces:
            weight = (work.end or 0) - work.start if isinstance(work, Piece) else weight_of(source)
            yield Part(number, file_number, work, size, weight)
            number += 1


def judge_part(gate: Gate, part: Part, request: Request) -> Iterator[Outcome]:
    """Raises NeedsWholeFileError for a piece that cannot be read without the lines after it."""
    work = part.work
    if isinstance(work, InputError):
        return iter([work])
    if isinstance(work, Piece):
        return judge_stream(gate, read_piece(work, input_format=request.input_format), request)
    return judge_stream(gate, read_source(work, input_format=request.input_format), request)
