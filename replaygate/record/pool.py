"""Runs jobs a few at a time, and gives up when going on would only repeat a failure."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import TypeVar

from replaygate.errors import ReplaygateError
from replaygate.providers.base import ProviderError

MAX_FAILURES_IN_A_ROW = 5

_T = TypeVar("_T")
_WRONG_KEY_OR_ADDRESS = (401, 404)


async def run_all(
    items: Iterable[_T],
    work: Callable[[_T], Awaitable[None]],
    jobs: int,
    failed: Callable[[_T, ReplaygateError], None],
    subject: Callable[[_T], Hashable] = id,
) -> bool:
    """Returns whether every item was done. Work that has started is finished, since it is paid for.

    The failures of one `subject`, such as a fixture with many trials, count as one.
    """
    waiting = iter(items)
    failures, given_up = 0, False
    in_a_row: set[Hashable] = set()

    async def worker() -> None:
        nonlocal failures, given_up
        for item in waiting:
            if given_up:
                return
            try:
                await work(item)
                in_a_row.clear()
            except ReplaygateError as error:
                failures += 1
                in_a_row.add(subject(item))
                is_final = isinstance(error, ProviderError) and error.status in _WRONG_KEY_OR_ADDRESS
                given_up = given_up or is_final or len(in_a_row) >= MAX_FAILURES_IN_A_ROW
                failed(item, error)

    await asyncio.gather(*(worker() for _ in range(jobs)))
    return not failures
