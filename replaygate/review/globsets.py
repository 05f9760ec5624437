"""Compares globs as the sets of names that they match, by searching for a name that tells them apart."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from replaygate.errors import UndecidableError
from replaygate.inspectors.globs import first_match
from replaygate.inspectors.paths import GLOB_TOKEN, Segments

MAX_STEPS = 100_000

_END_OF_SEGMENT = "\0"
_ANYTHING = "**"
_READABLE = "xyzq0_"


class _Step(NamedTuple):
    accepts: str
    """A glob of one character, _ANYTHING, or nothing."""
    repeats: bool = False
    skips: tuple[int, ...] = ()
    """How far ahead the search may move without reading a character."""


_Pattern: TypeAlias = tuple[_Step, ...]
_States: TypeAlias = frozenset[_Pattern]
"""What is left to match of each pattern. The empty pattern means a match."""

_FOLDERS = (_Step("", skips=(1, 3)), _Step(_ANYTHING, True, (1,)), _Step(_END_OF_SEGMENT))


class _Names:
    def __init__(self, globs: tuple[str, ...]) -> None:
        self.globs = globs
        self.literal = frozenset(globs)
        self.wild = [glob for glob in globs if not set(glob).isdisjoint("*?[")]

    def has(self, name: str) -> bool:
        return name in self.literal or first_match(self.wild, name) is not None


_names = lru_cache(64)(_Names)


def find_name(within: Sequence[Sequence[str]], outside: Sequence[str]) -> str | None:
    """A name that matches a glob of every list in `within` and none of `outside`. None if there is none.

    Raises UndecidableError for globs that are too intricate to compare.
    """
    excluded = _names(tuple(outside))
    wanted = [_names(tuple(globs)) for globs in within]
    finite = [names.globs for names in wanted if not names.wild]
    candidates = min(finite, key=len) if finite else (instance(glob) for globs in within for glob in globs)
    for name in candidates:
        if all(names.has(name) for names in wanted) and not excluded.has(name):
            return name
    if finite:
        return None
    # Every plain name has been tried. Long lists are mostly those, so the search starts without them.
    patterns = [_name_patterns([g for g in names.wild if g not in excluded.literal]) for names in wanted]
    found = _search(patterns, _name_patterns(excluded.wild), is_path=False)
    if found is not None and excluded.has(found):
        return _search(patterns, _name_patterns(outside), is_path=False)
    return found


def find_path(within: Sequence[Sequence[Segments]], outside: Sequence[Segments]) -> Segments | None:
    """As `find_name`, for globs by segment, where `**` is any number of segments."""
    excluded = list(map(_path_pattern, outside))
    others = [list(map(_path_pattern, globs)) for globs in within[1:]]
    for glob in (glob for glob in within[0] if glob not in outside):
        wanted = [[_path_pattern(glob)], *others]
        # Most globs lie inside one other, or clear of it. Searching all of them at once costs far more.
        overlapping = [each for each in excluded if _search([*wanted, [each]], [], is_path=True)]
        if all(_search(wanted, [each], is_path=True) for each in overlapping) and (
            text := _search(wanted, overlapping, is_path=True)
        ):
            return tuple(text.split(_END_OF_SEGMENT)[:-1])
    return None


def instance(glob: str) -> str:
    """A readable name that the glob is likely to match."""
    return glob.replace("*", "example").replace("?", "x")


def _steps(glob: str) -> _Pattern:
    tokens = GLOB_TOKEN.findall(glob)
    return tuple(_Step("?", True, (1,)) if token == "*" else _Step(token) for token in tokens)


def _name_patterns(globs: Sequence[str]) -> list[_Pattern]:
    """An entry with brackets also matches the name that is spelt just like it."""
    literal = [tuple(_Step(f"[{c}]" if c in "*?" else c) for c in glob) for glob in globs if "[" in glob]
    return [*map(_steps, globs), *literal]


def _path_pattern(glob: Segments) -> _Pattern:
    parts = (_FOLDERS if name == "**" else (*_steps(name), _Step(_END_OF_SEGMENT)) for name in glob)
    return tuple(step for part in parts for step in part)


def _search(within: list[list[_Pattern]], outside: list[_Pattern], *, is_path: bool) -> str | None:
    """The shortest text, breadth first through all the patterns at once."""
    start = tuple(_closure(patterns) for patterns in (*within, outside))
    waiting = deque([(start, "")])
    seen: set[tuple[tuple[_States, ...], bool]] = set()
    steps = 0
    while waiting:
        state, text = waiting.popleft()
        in_segment = is_path and text[-1:] not in ("", _END_OF_SEGMENT)
        if text and not in_segment and () not in state[-1] and all(() in rests for rests in state[:-1]):
            return text
        for character in (*_characters(state), *([_END_OF_SEGMENT] if in_segment else [])):
            steps += sum(map(len, state))
            if steps > MAX_STEPS:
                raise UndecidableError("the globs are too intricate to compare")
            if not all(wanted := [_after(rests, character) for rests in state[:-1]]):
                continue
            following = (*wanted, _after(state[-1], character))
            if (key := (following, character == _END_OF_SEGMENT)) not in seen:
                seen.add(key)
                waiting.append((following, text + character))
    return None


def _characters(state: tuple[_States, ...]) -> Iterator[str]:
    """One character of each kind that the next steps can tell apart, the most readable first."""
    tokens = {rest[0].accepts for rests in state for rest in rests if rest} - {"", "?", _ANYTHING}
    classes = sorted(token for token in tokens if len(token) > 1)
    # A range ends at a character that is written, so each kind is one of those or lies beside one.
    near = {chr(min(ord(c) + offset, 0x10FFFF)) for c in "".join(tokens) for offset in (0, 1)} | {"\x01"}
    kinds = set()
    for character in (*_READABLE, *sorted(near - {_END_OF_SEGMENT}, key=lambda c: (not c.isalnum(), c))):
        kind = character if character in tokens else tuple(fnmatchcase(character, each) for each in classes)
        if kind not in kinds:
            kinds.add(kind)
            yield character


@lru_cache(4096)
def _after(rests: _States, character: str) -> _States:
    reading = (rest for rest in rests if rest and _reads(rest[0], character))
    return _closure(rest if rest[0].repeats else rest[1:] for rest in reading)


def _reads(step: _Step, character: str) -> bool:
    if step.accepts in (character, _ANYTHING):
        return True
    is_wild = step.accepts == "?" or len(step.accepts) > 1
    return is_wild and character != _END_OF_SEGMENT and fnmatchcase(character, step.accepts)


def _closure(patterns: Iterable[_Pattern]) -> _States:
    found = set(patterns)
    waiting = list(found)
    while waiting:
        rest = waiting.pop()
        for skip in rest[0].skips if rest else ():
            if rest[skip:] not in found:
                found.add(rest[skip:])
                waiting.append(rest[skip:])
    return frozenset(found)
