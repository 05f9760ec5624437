"""Finds further occurrences of values that are already known to be secret."""

from collections.abc import Iterable, Iterator

from replaygate.inspectors.secrets.spans import Secret

# A shorter value recurs by chance, and hiding it everywhere would give it away.
SHORTEST = 6
# A longer value is kept as overlapping pieces, which bounds the work at each offset of a text.
_LONGEST = 256
# So few are quicker to search for one by one than to look up at each offset.
_FEW_ENDINGS = 50


def _folded(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer, which would shift offsets.
    return text.replace("\u0130", "i").lower()


def _pieces(value: str) -> list[str]:
    if len(value) < SHORTEST:
        return []
    starts = range(0, len(value) - _LONGEST, _LONGEST - 1)
    return [*(value[start : start + _LONGEST] for start in starts), value[-_LONGEST:]]


def _ends_of(ending: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(ending, start + 1)) >= 0:
        yield start + len(ending)


class KnownSecrets:
    """Ignores case. The time of a search does not grow with the number of secrets."""

    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self._kinds: dict[str, str] = {}
        self._lengths_by_ending: dict[str, set[int]] = {}
        self.add(secrets)

    def add(self, secrets: Iterable[Secret]) -> None:
        for secret in secrets:
            for value in _pieces(_folded(secret.value)):
                self._kinds.setdefault(value, secret.kind)
                self._lengths_by_ending.setdefault(value[-SHORTEST:], set()).add(len(value))

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def find(self, text: str) -> list[Secret]:
        endings = self._lengths_by_ending
        folded = _folded(text)
        ends: Iterable[int] = range(SHORTEST, len(text) + 1)
        if len(endings) < _FEW_ENDINGS:
            ends = sorted(end for ending in endings for end in _ends_of(ending, folded))
        found: list[Secret] = []
        for end in ends:
            for length in endings.get(folded[end - SHORTEST : end], ()):
                start = end - length
                if start >= 0 and (kind := self._kinds.get(folded[start:end])):
                    found.append(Secret(kind, text[start:end], start, end))
        return found
