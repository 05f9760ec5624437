"""PowerShell code, with only the detail that decides what runs and on which values."""

from typing import TypeAlias

from msgspec import Struct


class Text(Struct):
    value: str


class Parameter(Struct):
    """A bare `-Name`, or `-Name:value`."""

    name: str
    value: "Node | None" = None


class Variable(Struct):
    name: str
    """In lower case and without a scope such as `script:`."""
    is_splatted: bool = False


class TypeName(Struct):
    name: str


class Joined(Struct):
    """A string with expansions, or a sum."""

    parts: "list[Node]"


class Items(Struct):
    """A list, or the statements between parentheses."""

    parts: "list[Node]"


class Computed(Struct):
    """Its value is unknown, but its parts run."""

    parts: "list[Node]"
    operators: frozenset[str] = frozenset()


class Block(Struct):
    statements: "list[Node]"


class Control(Struct):
    """`if`, `try`, `while` and their kin, with all their branches."""

    conditions: "list[Node]"
    bodies: list[Block]


class Table(Struct):
    entries: "list[tuple[Node, Node]]"


class Member(Struct):
    target: "Node"
    name: str
    arguments: "list[Node] | None"
    """None for a property."""


class Invocation(Struct):
    name: "Node"
    arguments: "list[Node]"


class Redirected(Struct):
    source: "Node"
    files: "list[Node]"


class Pipeline(Struct):
    elements: "list[Node]"


class Assignment(Struct):
    target: "Node"
    operator: str
    value: "Node"


class Loop(Struct):
    variable: str
    source: "Node"
    body: Block


class Function(Struct):
    name: str
    body: Block


Node: TypeAlias = (
    Text
    | Parameter
    | Variable
    | TypeName
    | Joined
    | Items
    | Computed
    | Block
    | Control
    | Table
    | Member
    | Invocation
    | Redirected
    | Pipeline
    | Assignment
    | Loop
    | Function
)
