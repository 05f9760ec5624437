"""Works out from an expression which entries of a history can change its answer.

`exists` and `all` give the same answer without an entry's copies, and without the entries that a test such as
`c.args.order == args.order` rules out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replaygate.checks.rules.cel.syntax import Expression

_Path = tuple[str, ...]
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
