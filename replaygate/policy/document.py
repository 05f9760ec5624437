"""Reads a YAML or JSON settings file into values that know their line.

It works on parser events: PyYAML's own loaders drop repeated keys, read `no` as false and
`1.10` as 1.1, and recurse without a bound.
"""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import yaml
from msgspec import Struct

from replaygate.errors import InputError
from replaygate.locations import Location
from replaygate.model.trace import Json
from replaygate.text import decode

MAX_BYTES = 4 << 20
MAX_DEPTH = 50
MAX_VALUES = 200_000

Pointer: TypeAlias = tuple[str | int, ...]

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?")


class Node(Struct):
    value: Any
    """A scalar, a list of nodes, or a dict of nodes."""
    file: str
    line: int
    line_text: str
    spelling: str = ""
    """A scalar as it was written."""
    size: int = 1
    height: int = 0

    def plain(self) -> Json:
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.plain() for child in self.value]
        return self.value

    def child(self, step: str | int) -> "Node | None":
        """A list item is found by its index, or by its text."""
        if isinstance(self.value, dict):
            return self.value.get(step)
        if not isinstance(self.value, list):
            return None
        if isinstance(step, int):
            return self.value[step] if step < len(self.value) else None
        return next((item for item in self.value if step in (item.value, item.id)), None)

    def nearest(self, pointer: Pointer) -> "Node":
        """The node at `pointer` or, where a default applies, the closest one above it."""
        child = self.child(pointer[0]) if pointer else None
        return self if child is None else child.nearest(pointer[1:])

    @property
    def id(self) -> Json:
        named = self.value.get("id") if isinstance(self.value, dict) else None
        return named and named.value

    def holding(self, value: Any) -> "Node":
        return Node(value, self.file, self.line, self.line_text)

    def mistake(self, cause: str) -> InputError:
        return InputError(self.file, self.line, cause)


def read_document(location: Location, mistakes: list[InputError]) -> Node:
    """Adds repeated keys to `mistakes`. Raises InputError when nothing can be read."""
    return parse_document(location.read_bytes(MAX_BYTES), str(location), mistakes)


def parse_document(data: bytes, file: str, mistakes: list[InputError]) -> Node:
    builder = _Builder(file, decode(data, file, with_line=True), mistakes)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(builder.lines))
        raise InputError(file, line, _syntax_cause(error, builder.lines[line - 1])) from None
    except yaml.YAMLError:
        raise InputError(file, None, "holds control characters; save it as UTF-8 text") from None


def _syntax_cause(error: yaml.MarkedYAMLError, line: str) -> str:
    cause = f"is not valid YAML: {error.problem}"
    if "nesting depth" in cause:
        return f"is nested deeper than the limit of {MAX_DEPTH} levels"
    if "alias" in (error.context or ""):
        return f'{cause}. Put quotes around a value that starts with *, as in "*.example.com"'
    if "\t" in line:
        return f"{cause}. Indent with spaces, not tabs"
    if "escape" in (error.problem or ""):
        return f"{cause}. Put single quotes around a pattern that has backslashes"
    if error.context_mark:
        return f"{cause}, {error.context} that starts on line {error.context_mark.line + 1}"
    return cause


class _Builder:
    def __init__(self, file: str, text: str, mistakes: list[InputError]) -> None:
        self.file = file
        self.lines = [line.strip() if line[:1] != "\t" else line for line in text.splitlines()] or [""]
        self.mistakes = mistakes
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, Node] = {}
        self.values = 0

    def document(self) -> Node:
        roots = (self.node(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent))
        documents = [root for root in roots if root.value is not None]
        if not documents:
            raise InputError(self.file, 1, "is empty")
        if len(documents) > 1:
            raise documents[1].mistake("a second YAML document starts here; a file holds one")
        return documents[0]

    def node(self, event: Any, depth: int) -> Node:
        index = min(event.start_mark.line, len(self.lines) - 1)
        node = Node(None, self.file, index + 1, self.lines[index])
        if isinstance(event, yaml.AliasEvent):
            return self.aliased(event.anchor or "", node, depth)
        self.count(node, depth)
        before = self.values
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise node.mistake("YAML tags are not supported. Put quotes around a value that starts with !")
        if isinstance(event, yaml.ScalarEvent):
            node.spelling = event.value
            node.value = event.value if event.style or event.tag else _scalar(event.value)
        else:
            children = list(self.children(depth + 1))
            node.value = children if isinstance(event, yaml.SequenceStartEvent) else self.mapping(children)
            node.size += self.values - before
            node.height = 1 + max((child.height for child in children), default=0)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def children(self, depth: int) -> Iterator[Node]:
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self.node(event, depth)

    def aliased(self, anchor: str, here: Node, depth: int) -> Node:
        if anchor not in self.anchors:
            hint = "Put quotes around a glob that starts with *"
            raise here.mistake(f"*{anchor} names no finished anchor. {hint}")
        target = self.anchors[anchor]
        here.value, here.spelling, here.size = target.value, target.spelling, target.size
        here.height = target.height
        self.count(here, depth)
        return here

    def count(self, node: Node, depth: int) -> None:
        self.values += node.size
        if self.values > MAX_VALUES:
            limit = f"the limit of {MAX_VALUES:,} values"
            raise node.mistake(f"with its aliases expanded, the file passes {limit}")
        if depth + node.height > MAX_DEPTH:
            raise node.mistake(f"is nested deeper than the limit of {MAX_DEPTH} levels")

    def mapping(self, children: list[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.spelling
            if isinstance(key.value, list | dict):
                raise key.mistake("a key must be text")
            if name == "<<":
                for base in value.value if isinstance(value.value, list) else [value]:
                    if not isinstance(base.value, dict):
                        raise key.mistake("<< must name a mapping")
                    merged = base.value | merged
            elif name in own:
                cause = f"the key `{name}` is repeated; merge it with the one on line {own[name].line}"
                self.mistakes.append(key.mistake(cause))
            else:
                value.line, value.line_text = key.line, key.line_text
                own[name] = value
        return merged | own


def _scalar(text: str) -> Json:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text
