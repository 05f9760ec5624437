"""Works out which parts of its variables a CEL expression reads.

Handing CEL only those parts is much quicker, and means that a value which CEL would misread
(text with NUL, NaN, a map whose order shows) makes a rule undecidable only if the rule reads it.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from replaygate.checks.rules.cel.syntax import Expression
from replaygate.errors import UndecidableError
from replaygate.model.trace import Json

_LARGEST_INTEGER = 2**63 - 1


class Reads(Struct):
    """What is read of one value. With nothing set, only its type and, for a scalar, its value."""

    whole: bool = False
    fields: "dict[str, Reads]" = field(default_factory=dict)
    items: "Reads | None" = None
    """What is read of every item of a list, or every value of a map."""
    is_looped_over: bool = False
    order_shows: bool = False

    def taken_from(self, value: Json) -> Json:
        """Raises UndecidableError."""
        if type(value) is dict:
            return self._from_map(value)
        if type(value) is not list:
            return checked_scalar(value)
        taken = [] if self.items is None else [self.items.taken_from(item) for item in value]
        return _whole(value) if self.whole else taken

    def _from_map(self, value: dict[str, Json]) -> Json:
        if self.order_shows and len(value) > 1:
            raise UndecidableError("its answer depends on the order of a map's keys, which is not defined")
        taken = {}
        for key, reads in self.fields.items():
            if key in value:
                child = value[key]
                taken[key] = child if type(child) is str and "\0" not in child else reads.taken_from(child)
        if self.items is not None:
            every = {checked_scalar(key): self.items.taken_from(child) for key, child in value.items()}
            taken = every | {key: _whole(value[key]) for key in taken}
        return _whole(value) if self.whole else taken

    def loops_over_map(self, value: Json) -> bool:
        if type(value) is dict and self.is_looped_over and len(value) > 1:
            return True
        return any(reads.loops_over_map(child) for reads, child in self._below(value))

    def _below(self, value: Json) -> Iterator[tuple["Reads", Json]]:
        if type(value) is dict:
            yield from ((reads, value[key]) for key, reads in self.fields.items() if key in value)
        if self.items is not None and isinstance(value, dict | list):
            yield from ((self.items, item) for item in (value.values() if type(value) is dict else value))


def _whole(value: Json) -> Json:
    if type(value) is dict:
        return {checked_scalar(key): _whole(child) for key, child in value.items()}
    return list(map(_whole, value)) if type(value) is list else checked_scalar(value)


def checked_scalar(value: Json) -> Json:
    """Raises UndecidableError for a value that CEL would misread."""
    if type(value) is str:
        if "\0" in value:
            raise UndecidableError("it reads text that holds a NUL character")
    elif type(value) is int and abs(value) > _LARGEST_INTEGER:
        raise UndecidableError("it reads an integer of more than 64 bits")
    elif value != value:
        raise UndecidableError("it reads NaN, which compares false with everything")
    return value


class _Value(Struct):
    """What a part of the expression can stand for."""

    parts: Sequence[Reads] = ()
    """Parts of the variables that it may be."""
    holds: Sequence[Reads] = ()
    """For a list that the expression built: parts that its items may be,"""
    ordered_by: Sequence[Reads] = ()
    """and the parts whose order it has."""


_Scope = dict[str, _Value]


def reads_of(tree: Expression) -> dict[str, Reads]:
    """By variable. Raises ValueError for an expression that is unstable whatever it is given."""
    variables: dict[str, Reads] = {}
    _use(_value(tree, {}, variables))
    return variables


def _use(value: _Value, *, in_order: bool = True) -> None:
    for reads in value.parts:
        reads.whole = True
    for reads in value.ordered_by if in_order else ():
        reads.order_shows = True


def _items(value: _Value) -> list[Reads]:
    for reads in value.parts:
        reads.items = reads.items or Reads()
    return [*(reads.items for reads in value.parts if reads.items is not None), *value.holds]


def _joined(values: list[_Value]) -> _Value:
    return _Value(
        [reads for value in values for reads in value.parts],
        [reads for value in values for reads in value.holds],
        [reads for value in values for reads in value.ordered_by],
    )


def _value(node: Expression, scope: _Scope, variables: dict[str, Reads]) -> _Value:
    if node.kind == "name":
        return scope.get(node.text) or _Value([variables.setdefault(node.text, Reads())])
    if node.kind == "loop":
        return _loop(node, scope, variables)
    operands = [_value(child, scope, variables) for child in node.children]
    if node.kind == "field":
        return _field(operands[0], node.text)
    if node.kind == "call":
        return _call(node, operands)
    for operand in operands:
        _use(operand)
    return _Value(holds=_joined(operands).parts)


def _loop(node: Expression, scope: _Scope, variables: dict[str, Reads]) -> _Value:
    over, start, condition, step, result = node.children
    source = _value(over, scope, variables)
    for reads in source.parts:
        reads.is_looped_over = True
    inner = scope | {node.text: _Value(_items(source)), node.accumulator: _Value()}
    _value(condition, inner, variables)
    built = _value(step, inner, variables)
    _value(result, inner, variables)
    if start.kind != "list":
        return _Value()
    if over.kind == "map" and len(over.children) > 2:
        raise ValueError("builds a list from a map, whose order is not defined; write a list instead")
    return _Value(holds=built.holds, ordered_by=[*source.parts, *source.ordered_by])


def _field(value: _Value, name: str) -> _Value:
    return _Value([*(reads.fields.setdefault(name, Reads()) for reads in value.parts), *value.holds])


def _call(node: Expression, operands: list[_Value]) -> _Value:
    match node.text:
        case "_[_]" if node.children[1].kind == "text":
            return _field(operands[0], node.children[1].text)
        case "_[_]":
            _use(operands[1])
            _use(_Value(ordered_by=operands[0].ordered_by))
            return _Value(_items(operands[0]))
        case "size":
            _items(operands[0])
        case "_?_:_" | "dyn":
            return _joined(operands[-2:])
        case "_+_":
            for operand in operands:
                _use(operand, in_order=False)
            joined = _joined(operands)
            return _Value(holds=_items(joined), ordered_by=joined.ordered_by)
        case "@in":
            _use(operands[0])
            _use(operands[1], in_order=False)
        case name if name != "type":
            for operand in operands:
                _use(operand)
    return _Value()
