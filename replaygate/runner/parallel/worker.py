"""What runs in a worker, on this machine or on a cluster."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.runner.judging import Outcome, Request
from replaygate.runner.parallel.parts import Part, judge_part, size_of
from replaygate.traces import NeedsWholeFileError, Piece, Source

Hold: TypeAlias = Callable[[Iterator[Outcome]], Iterable[Outcome]]
"""Keeps the outcomes of a whole file until they are asked for."""
PartResult: TypeAlias = Iterable[Outcome] | None
"""None for a piece that cannot be read alone."""
Pending: TypeAlias = Callable[[], list[PartResult]]
"""Waits for a task, and returns its results."""


class Task(Struct, frozen=True):
    policy: bytes
    """Each worker compiles it again, because a compiled policy cannot be pickled."""
    request: Request
    folder: str
    """Where relative paths start."""
    parts: Sequence[Part]


class Workers(NamedTuple):
    size: int
    submit: Callable[[Task], Pending]


def run_task(task: Task, hold: Hold = list) -> list[PartResult]:
    gate = _compiled(task.policy, threading.get_ident())
    return [judge_alone(gate, _located(part, task.folder), task.request, hold) for part in task.parts]


def judge_alone(gate: Gate, part: Part, request: Request, hold: Hold = list) -> PartResult:
    try:
        outcomes = judge_part(gate, part, request)
        return list(outcomes) if isinstance(part.work, Piece) else hold(outcomes)
    except NeedsWholeFileError:
        return None


@lru_cache(maxsize=64)
def _compiled(policy: bytes, _thread: int) -> Gate:
    import pickle

    return Gate(pickle.loads(policy))


def _located(part: Part, folder: str) -> Part:
    source = part.work.source if isinstance(part.work, Piece) else part.work
    assert isinstance(source, Source)
    source = replace(source, path=os.path.join(folder, source.path or ""))
    # A shorter copy would give empty pieces, and so a pass for traces that nobody read.
    if size_of(source) != part.file_size:
        raise ReplaygateError(
            f"{source.path}: a worker finds this file missing or of another size. "
            "Every worker must see the same file at this path, and it must not change during the run"
        )
    return replace(part, work=replace(part.work, source=source) if isinstance(part.work, Piece) else source)
