"""Finds the few entries of a long history that can change an answer, so that a rule takes linear time.

`exists` and `all` give the same answer without an entry's copies, and without the entries that a test such as
`c.args.order == args.order` rules out.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from replaygate.checks.rules.cel.syntax import Expression
from replaygate.model.trace import Json, JsonObject

_Path = tuple[str, ...]
_MISSING, _COMPOUND = object(), object()
# By a loop's step: the operator that joins its tests, and the comparison that rules an entry out.
_QUANTIFIERS = {"_||_": ("_&&_", "_==_"), "_&&_": ("_||_", "_!=_")}


class Join(NamedTuple):
    """A loop needs only the entries whose value at `of_entry` equals that at `of_call`."""

    of_entry: _Path
    of_call: _Path


Loops = Sequence[Join | None]


def history_loops(node: Expression, bound: frozenset[str] = frozenset()) -> Loops | None:
    """Each loop's join, if it has one. None if `history` is read in any way but by `exists` and `all`."""
    if node.kind == "name" and node.text == "history":
        return None
    inner = bound | {node.text} if node.kind == "loop" else bound
    if node.kind == "loop" and node.children[0] == Expression("name", "history") and "history" not in inner:
        step = node.children[3]
        if step.text not in _QUANTIFIERS or history_loops(step, inner) != []:
            return None
        return [next(_joins(step.children[1], *_QUANTIFIERS[step.text], node.text, inner), None)]
    loops: list[Join | None] = []
    for child in node.children:
        if (below := history_loops(child, inner)) is None:
            return None
        loops += below
    return loops


def _joins(
    test: Expression, joiner: str, comparison: str, entry: str, bound: frozenset[str]
) -> Iterator[Join]:
    if test.kind == "call" and test.text == joiner:
        for side in test.children:
            yield from _joins(side, joiner, comparison, entry, bound)
    elif test.kind == "call" and test.text == comparison:
        left, right = map(_path, test.children)
        for own, other in ((left, right), (right, left)):
            # An entry's tool tells few entries apart, and would hide a better join.
            if own and other and own[0] == entry and own[1:] != ("tool",) and other[0] not in bound:
                yield Join(own[1:], other)


def _path(node: Expression) -> _Path | None:
    if node.kind == "name":
        return (node.text,)
    if node.kind == "field" and not node.is_presence_test:
        key = node.text
    elif node.kind == "call" and node.text == "_[_]" and node.children[1].kind == "text":
        key = node.children[1].text
    else:
        return None
    return (*above, key) if (above := _path(node.children[0])) else None


class HistoryIndex:
    """Of one conversation's entries, which only ever grow in number."""

    def __init__(self, loops: Loops) -> None:
        self._groups: dict[Join | None, dict[Hashable, list[int]]] = {join: {} for join in loops}
        self._seen: set[str] = set()
        self._distinct: list[int] = []
        self._size = 0

    def relevant(self, entries: list[JsonObject], data: JsonObject) -> list[int]:
        """Their indexes, in order. `data` holds the expression's other variables."""
        for index in range(self._size, len(entries)):
            self._add(index, entries[index])
        self._size = len(entries)
        found: set[int] = set()
        for join, groups in self._groups.items():
            if join is None or (key := _key(data, join.of_call)) is _MISSING:
                return self._distinct[:]
            # An entry that lacks the value is an error to CEL, which must still be reported.
            found.update(groups.get(key, ()), groups.get(_MISSING, ()))
        return sorted(found)

    def _add(self, index: int, entry: JsonObject) -> None:
        if (text := repr(entry)) not in self._seen:
            self._seen.add(text)
            self._distinct.append(index)
            for join, groups in self._groups.items():
                if join is not None:
                    groups.setdefault(_key(entry, join.of_entry), []).append(index)


def _key(value: Json, path: _Path) -> Hashable:
    """Values that are equal to CEL have the same key. Others may share one."""
    for name in path:
        if type(value) is not dict or name not in value:
            return _MISSING
        value = value[name]
    if isinstance(value, dict | list):
        return _COMPOUND
    key: Hashable = float(value) if type(value) is int else value
    return key
