"""The rules of `extends`: lists add up, "all tools" stays all, and the last scalar wins."""

from functools import reduce

from replaygate.policy.document import Node
from replaygate.policy.sections import SECTIONS, is_scoped

_ALL_UNLESS_SET = [*((name, "tools") for name in filter(is_scoped, SECTIONS)), ("personal_data", "kinds")]


def extend(bases: list[Node], child: Node) -> Node:
    merged = reduce(_merge, [*bases, child])
    sections = dict(merged.value)
    for name, unset in _ALL_UNLESS_SET:
        if any(name in base.value and unset not in base.value[name].value for base in bases):
            settings = {key: node for key, node in sections[name].value.items() if key != unset}
            sections[name] = sections[name].holding(settings)
    return child.holding(sections)


def _merge(earlier: Node, later: Node) -> Node:
    if isinstance(earlier.value, dict) and isinstance(later.value, dict):
        both = {
            key: _merge(node, later.value[key]) for key, node in earlier.value.items() if key in later.value
        }
        return later.holding(earlier.value | later.value | both)
    if isinstance(earlier.value, list) and isinstance(later.value, list):
        # A file reached by two routes gives the very same nodes, which count once.
        inherited = set(map(id, earlier.value))
        return later.holding(earlier.value + [item for item in later.value if id(item) not in inherited])
    return later
