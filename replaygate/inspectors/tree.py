"""Walks a call's arguments, and the JSON held in their strings.

`flatten` is the cheap pass that every call gets. `walk` keeps paths, and runs only on a suspect call.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from replaygate.errors import UndecidableError
from replaygate.inspectors.jsontext import JSON_STARTS, MAX_DEPTH, embedded_json
from replaygate.inspectors.keys import last_word
from replaygate.model.trace import Json, JsonObject

MAX_WRAPPERS = 8

Steps: TypeAlias = tuple[str | int, ...]
_NameOf: TypeAlias = Callable[[str], str | None]
_Named: TypeAlias = list[tuple[str, Steps, Json]]

# A wrapper counts as this many levels, so that one number bounds both nesting and wrapping.
_WRAPPER_DEPTH = MAX_DEPTH // MAX_WRAPPERS
_PAYLOAD_WORDS = frozenset(
    """body content contents cookies data form header headers json message pattern payload query str string
    text""".split()
)
_INDEX = re.compile(r"\[\d+\]")


class Leaves(Struct, gc=False):
    """Every key and string in the arguments of a call, or of several."""

    keys: set[str]
    inner_keys: set[str]
    """The keys that occur below the top level."""
    texts: list[str]
    joined: str
    """The texts, a line each, for checks that look for one character in any of them."""
    trouble: str | None = None
    """Why some JSON in a string could not be opened."""
    scripts: Any = None
    """The call's parsed shell commands, which three checks share."""


class Node(Struct):
    """A value, and where it sits."""

    value: Json
    step: str | int | None
    """Its key or index. None for the JSON that the parent string holds."""
    parent: "Node | None"
    owner: str
    """The nearest key above it."""
    in_payload: bool
    """Inside text or data that a tool passes on, such as a body or a file's content."""
    in_string: bool
    depth: int

    @property
    def path(self) -> str:
        if self.depth == 1 and type(self.step) is str:
            return self.step
        steps = []
        node: Node | None = self
        while node is not None:
            if node.step is not None:
                steps.append(node.step)
            node = node.parent
        return path_of(reversed(steps))


def flatten(*arguments: JsonObject) -> Leaves:
    inner_keys: set[str] = set()
    texts = []
    pending: list[Iterable[Json]] = list(map(dict.values, arguments))
    for values in pending:
        for value in values:
            if type(value) is str:
                texts.append(value)
            elif type(value) is dict:
                inner_keys.update(value)
                pending.append(value.values())
            elif type(value) is list:
                pending.append(value)
    joined = "\n".join(texts)
    if ("{" in joined or "[" in joined) and any(text[:1] in JSON_STARTS for text in texts):
        return flatten_opening_strings(*arguments)
    return Leaves(inner_keys.union(*arguments), inner_keys, texts, joined)


def flatten_opening_strings(*arguments: JsonObject) -> Leaves:
    """What `flatten` gives, by the plain and slower way."""
    leaves = Leaves(set(), set(), [], "")
    for each in arguments:
        _collect(each, leaves, 0)
    leaves.keys = leaves.inner_keys.union(*arguments)
    leaves.joined = "\n".join(leaves.texts)
    return leaves


def _collect(node: Any, leaves: Leaves, depth: int) -> None:
    if type(node) is dict and depth:
        leaves.inner_keys.update(node)
    for value in node.values() if type(node) is dict else node:
        if type(value) is dict or type(value) is list:
            _collect(value, leaves, depth + 1)
        elif type(value) is str:
            leaves.texts.append(value)
            try:
                inner = _opened(value, depth + 1)
            except UndecidableError as error:
                leaves.trouble = min(str(error), leaves.trouble or str(error))
                continue
            if inner:
                _collect(inner, leaves, depth + 1 + _WRAPPER_DEPTH)


def _opened(text: str, depth: int) -> Json:
    inner = embedded_json(text, partial=True) if text[:1] in JSON_STARTS else None
    if inner and depth > MAX_DEPTH:
        limit = f"{MAX_WRAPPERS} wrappers or {MAX_DEPTH} levels"
        raise UndecidableError(f"JSON in strings passes the limit of {limit}")
    return inner


def walk(arguments: JsonObject, *, open_strings: bool = True) -> Iterator[Node]:
    """Every value below the root, in order. Its children follow, and inherit a change to `in_payload`."""
    pending = top_nodes(arguments)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending += _children(node, open_strings)[::-1]


def top_nodes(arguments: JsonObject) -> list[Node]:
    return _children(Node(arguments, None, None, "", False, False, 0), False)


def _children(node: Node, open_strings: bool) -> list[Node]:
    value, payload, wrapped, depth = node.value, node.in_payload, node.in_string, node.depth
    if type(value) is dict:
        return [
            Node(child, key, node, key, payload or last_word(key) in _PAYLOAD_WORDS, wrapped, depth + 1)
            for key, child in value.items()
        ]
    if type(value) is list:
        return [Node(item, n, node, node.owner, payload, wrapped, depth + 1) for n, item in enumerate(value)]
    if open_strings and type(value) is str and (inner := _opened_or_none(value, depth)):
        return [Node(inner, None, node, node.owner, payload, True, depth + _WRAPPER_DEPTH)]
    return []


def _opened_or_none(text: str, depth: int) -> Json:
    try:
        return _opened(text, depth)
    except UndecidableError:
        return None  # `flatten` reports it.


def scalars_under(arguments: JsonObject, name_of: _NameOf) -> _Named:
    """The scalars, other than null, at or below a key that `name_of` gives a name: name, steps and value."""
    found: _Named = []
    _gather(arguments, (), None, 1, name_of, found)
    return found


def _gather(node: Any, steps: Steps, above: str | None, depth: int, name_of: _NameOf, found: _Named) -> None:
    is_object = type(node) is dict
    step: Any
    for step, value in node.items() if is_object else enumerate(node):
        name = (is_object and name_of(step)) or above
        kind = type(value)
        if kind is str:
            if value and value[0] in JSON_STARTS and (inner := _opened_or_none(value, depth)):
                _gather(inner, (*steps, step), name, depth + _WRAPPER_DEPTH, name_of, found)
                continue
        elif kind is dict or kind is list:
            _gather(value, (*steps, step), name, depth + 1, name_of, found)
            continue
        if name and value is not None:
            found.append((name, (*steps, step), value))


def path_of(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def without_indexes(path: str) -> str:
    return _INDEX.sub("[]", path)


def canonical(value: Json) -> str:
    """Equal for equal JSON values: key order is nothing, 1 is 1.0, and true is not 1."""
    return json.dumps(_whole_numbers(value), sort_keys=True)


def _whole_numbers(value: Json) -> Json:
    if type(value) is dict:
        return {key: _whole_numbers(child) for key, child in value.items()}
    if type(value) is list:
        return list(map(_whole_numbers, value))
    return int(value) if type(value) is float and value.is_integer() else value
