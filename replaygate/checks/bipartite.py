"""Gives each of several needs a candidate of its own."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

_Groups = Sequence[Sequence[int]]


def unmatched(candidates: Sequence[_Groups]) -> list[int]:
    """The needs left over by a largest matching; anything in `candidates[n]` could serve need `n`.

    Taking the first fit is not enough: a loose need could use up the one candidate of a strict need.
    Needs should share a group, as one object, wherever they can: it is then read once for them all.
    """
    return list(filterfalse(_Matching(candidates).serve, range(len(candidates))))


class _Matching:
    def __init__(self, candidates: Sequence[_Groups]) -> None:
        self._candidates = candidates
        self._holder: dict[int, int] = {}
        self._held: dict[int, int] = {}
        # A candidate may change hands, but is never free again.
        self._untried = {
            id(group): filterfalse(self._holder.__contains__, group)
            for groups in candidates
            for group in groups
        }
        # Nothing that a failed search reached can ever be freed.
        self._exhausted: set[int] = set()

    def serve(self, need: int) -> bool:
        wanted_by: dict[int, int] = {}
        for asking in self._reached(need, wanted_by):
            for group in self._candidates[asking]:
                if (free := next(self._untried[id(group)], None)) is None:
                    continue
                wanted_by[free] = asking
                while free is not None:
                    taker = self._holder[free] = wanted_by[free]
                    self._held[taker], free = free, self._held.get(taker)
                return True
        return False

    def _reached(self, need: int, wanted_by: dict[int, int]) -> Iterator[int]:
        """The need, then each holder that could make way for it by taking another candidate."""
        yield need
        waiting, opened = [need], set[int]()
        for asking in waiting:
            for group in self._candidates[asking]:
                if id(group) in opened or id(group) in self._exhausted:
                    continue
                opened.add(id(group))
                for candidate in filterfalse(wanted_by.__contains__, group):
                    wanted_by[candidate] = asking
                    waiting.append(self._holder[candidate])
                    yield waiting[-1]
        self._exhausted |= opened
