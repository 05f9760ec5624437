"""Runs jobs a few at a time, and gives up when going on would only repeat a failure."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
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
) -> bool:
    """Returns whether every item was done. Work that has started is finished, since it is paid for."""
    waiting = iter(items)
    failures = in_a_row = 0
    given_up = False

    async def worker() -> None:
        nonlocal failures, in_a_row, given_up
        for item in waiting:
            if given_up:
                return
            try:
                await work(item)
                in_a_row = 0
            except ReplaygateError as error:
                failures, in_a_row = failures + 1, in_a_row + 1
                is_final = isinstance(error, ProviderError) and error.status in _WRONG_KEY_OR_ADDRESS
                given_up = given_up or is_final or in_a_row >= MAX_FAILURES_IN_A_ROW
                failed(item, error)

    await asyncio.gather(*(worker() for _ in range(jobs)))
    return not failures
