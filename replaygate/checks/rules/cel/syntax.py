"""The syntax tree of a compiled CEL expression.

The library has no API for the tree and ships no protobuf classes, so this reads the serialised
`cel.expr.CheckedExpr`. The library's version is capped, and a test fails if the encoding changes.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

_Fields = defaultdict[int, list[bytes]]
_TEST_ONLY = b"\x18\x01"  # A selection's last field, number 3, set to true.


class Expression(Struct):
    kind: Literal["constant", "text", "name", "field", "call", "list", "map", "loop"]
    text: str = ""
    """The text itself, or the name of the variable, field, function or loop variable."""
    children: Sequence["Expression"] = ()
    """For a loop: what it runs over, the accumulator's start, the condition, the step and the result."""
    accumulator: str = ""
    is_presence_test: bool = False
    """For a field: it stands in `has()`."""


def syntax_tree(compiled: bytes) -> Expression:
    return _expression(_fields(_fields(compiled)[2][0])[4][0])


def _expression(data: bytes) -> Expression:
    """The numbers are those of the fields in CEL's syntax.proto."""
    number, (body, *_) = next(iter(_fields(data).items()))
    fields = _fields(body)

    def text(field: int) -> str:
        return b"".join(fields[field]).decode()

    def children(*numbers: int) -> list[Expression]:
        return [_expression(child) for field in numbers for child in fields[field]]

    match number:
        case 3:
            return Expression("text", text(6)) if 6 in fields else Expression("constant")
        case 4:
            return Expression("name", text(1))
        case 5:
            return Expression("field", text(2), children(1), is_presence_test=body.endswith(_TEST_ONLY))
        case 6:
            return Expression("call", text(2), children(1, 3))
        case 7:
            return Expression("list", "", children(1))
        case 8:
            entries = map(_fields, fields[2])
            return Expression(
                "map", "", [_expression(part) for entry in entries for part in entry[3] + entry[4]]
            )
        case _:
            return Expression("loop", text(1), children(2, 4, 5, 6, 7), text(3))


def _fields(data: bytes) -> _Fields:
    """A protobuf message's strings and nested messages. Its numbers are of no use here."""
    fields: _Fields = defaultdict(list)
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        size, position = (
            _varint(data, position) if tag & 7 in (0, 2) else (8 if tag & 7 == 1 else 4, position)
        )
        if tag & 7 == 2:
            fields[tag >> 3].append(data[position : position + size])
        position += size if tag & 7 else 0
    return fields


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte = data[position]
        value, shift, position = value | (byte & 0x7F) << shift, shift + 7, position + 1
        if byte < 0x80:
            return value, position
