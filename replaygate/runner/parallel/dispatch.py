"""Sends a run's parts to workers, and gives back their outcomes in input order."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain

from replaygate.engine import Gate
from replaygate.runner.inputs import Sources
from replaygate.runner.judging import Outcome, Request
from replaygate.runner.options import RunOptions
from replaygate.runner.parallel.parts import Part, judge_part, parts_of, piece_size, size_of, weight_of
from replaygate.runner.parallel.worker import Pending, Task, Workers, judge_alone
from replaygate.runner.plan import RunPlan
from replaygate.traces import Piece, Source

BYTES_WORTH_A_WORKER = 6 << 20
_TASKS_AHEAD = 3


def judge_sources(plan: RunPlan, sources: Sources, request: Request) -> Iterator[Outcome]:
    """The same verdicts and errors in the same order for any number of workers."""
    with open_workers(sources, plan.options) as workers:
        piece_bytes = None if workers is None else piece_size(sources, workers.size)
        judged = judge_parts(plan.gate, parts_of(sources, piece_bytes), request, workers, piece_bytes)
        yield from plan.progress(chain.from_iterable(outcomes for _, outcomes in judged))


def open_workers(sources: Sources, options: RunOptions) -> AbstractContextManager[Workers | None]:
    # A cluster cannot see this machine's temporary copy of a baseline.
    has_copies = any(isinstance(each, Source) and each.path not in (None, each.name) for each in sources)
    if options.scheduler is not None and not has_copies:
        from replaygate.runner.parallel.cluster import cluster_workers

        return cluster_workers(options.scheduler)
    if (jobs := options.jobs) is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = min(cores, sum(map(weight_of, sources)) // BYTES_WORTH_A_WORKER)
    if jobs > 1:
        # More workers than parts would only cost their start.
        parts = parts_of([each for each in sources if size_of(each)], piece_size(sources, jobs))
        jobs = sum(1 for _ in zip(range(jobs), parts, strict=False))
    if jobs < 2:
        return nullcontext()
    from replaygate.runner.parallel.pool import local_workers

    return local_workers(jobs)


def judge_parts(
    gate: Gate, parts: Iterable[Part], request: Request, workers: Workers | None, task_bytes: int | None
) -> Iterator[tuple[Part, Iterable[Outcome]]]:
    """Take each part's outcomes before asking for the next part."""
    read_to_the_end: set[int] = set()
    wanted = (part for part in parts if part.file_number not in read_to_the_end)
    for batch, pending in _submitted(gate, _batches(wanted, task_bytes or 0), request, workers):
        results = None if pending is None else pending()
        for index, part in enumerate(batch):
            if part.file_number in read_to_the_end:
                continue
            outcomes: Iterable[Outcome] | None
            if results is not None:
                outcomes = results[index]
            else:
                outcomes = (judge_alone if isinstance(part.work, Piece) else judge_part)(gate, part, request)
            if outcomes is None:
                read_to_the_end.add(part.file_number)
                part = part.to_the_end()
                outcomes = judge_part(gate, part, request)
            yield part, outcomes


def _batches(parts: Iterable[Part], task_bytes: int) -> Iterator[list[Part]]:
    """Small files share a batch. A part that a worker cannot open gets a batch of its own."""
    batch: list[Part] = []
    weight = 0
    for part in parts:
        if batch and (weight >= task_bytes or None in (part.file_size, batch[-1].file_size)):
            yield batch
            batch, weight = [], 0
        batch.append(part)
        weight += part.weight
    if batch:
        yield batch


def _submitted(
    gate: Gate, batches: Iterable[list[Part]], request: Request, workers: Workers | None
) -> Iterator[tuple[list[Part], Pending | None]]:
    """Keeps only a few tasks ahead of the reader, which bounds the verdicts in memory."""
    if workers is None:
        yield from ((batch, None) for batch in batches)
        return
    import pickle  # A run without workers starts sooner without it.

    policy = pickle.dumps(gate.policy)
    ahead: deque[tuple[list[Part], Pending | None]] = deque()
    for batch in batches:
        task = Task(policy, request, os.getcwd(), batch)
        ahead.append((batch, None if batch[0].file_size is None else workers.submit(task)))
        if len(ahead) > workers.size * _TASKS_AHEAD:
            yield ahead.popleft()
    yield from ahead
