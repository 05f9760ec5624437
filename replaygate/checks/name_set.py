"""Tests names against a list of names and globs that may be thousands long."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"[*?\[\]]")


class NameSet:
    """`in` agrees with `globs.in_scope`, but tries only the globs that start and end as the name does."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._names = set(entries)
        self._globs: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for glob in filter(_WILDCARD.search, self._names):
            start, *_, end = _WILDCARD.split(glob)
            self._globs[start, end].append(glob)
        self._lengths = {(len(start), len(end)) for start, end in self._globs}

    def __contains__(self, name: str) -> bool:
        return name in self._names or any(
            fnmatchcase(name, glob)
            for start, end in self._lengths
            for glob in self._globs.get((name[:start], name[len(name) - end :]), ())
        )
