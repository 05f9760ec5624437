"""A bounded cache for the answers that are asked for each call or key, such as which rules cover a tool."""

from collections.abc import Callable, Hashable
from typing import TypeVar

MAX_CACHED = 10_000

_Key = TypeVar("_Key", bound=Hashable)
_Answer = TypeVar("_Answer")


class _Answers(dict[_Key, _Answer]):
    def __init__(self, compute: Callable[[_Key], _Answer]) -> None:
        self._compute = compute

    def __missing__(self, key: _Key) -> _Answer:
        if len(self) >= MAX_CACHED:
            self.clear()
        answer = self[key] = self._compute(key)
        return answer


def memoized(compute: Callable[[_Key], _Answer]) -> Callable[[_Key], _Answer]:
    """A hit is one dictionary lookup, which takes little more than half the time of `lru_cache`."""
    return _Answers(compute).__getitem__
