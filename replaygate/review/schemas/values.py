"""Which values one level of a JSON Schema takes, and the alternatives that it offers."""

from itertools import combinations

from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Json, JsonObject
from replaygate.review.schemas.trees import is_annotation, properties_of, required_of

MAX_ALTERNATIVES = 100

TYPES = ("string", "number", "integer", "boolean", "null", "array", "object")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
CONSTRAINTS = ("pattern", "format", "multipleOf", "uniqueItems")

_SHAPES: dict[str, type] = {"enum": list, "required": list, "anyOf": list, "properties": dict, "items": dict}
_TYPE_NAMES = {str: "string", float: "number", int: "integer", bool: "boolean", list: "array", dict: "object"}


def is_understood(keyword: str, value: Json) -> bool:
    if keyword == "type":
        return all(kind in TYPES for kind in (value if isinstance(value, list) else [value]))
    if keyword in _SHAPES:
        return isinstance(value, _SHAPES[keyword])
    return keyword in ("const", "additionalProperties", *LOWER_BOUNDS, *UPPER_BOUNDS, *CONSTRAINTS)


def _type_of(value: Json) -> str:
    return "integer" if type(value) is float and value.is_integer() else _TYPE_NAMES.get(type(value), "null")


def _declared_types(schema: JsonObject) -> list[str]:
    if "type" not in schema or not is_understood("type", schema["type"]):
        return list(TYPES)
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return [kind for kind in TYPES if kind in kinds or (kind == "integer" and "number" in kinds)]


def types_of(schema: JsonObject) -> list[str]:
    choices = choices_of(schema)
    kinds = TYPES if choices is None else set(map(_type_of, choices.values()))
    return [kind for kind in _declared_types(schema) if kind in kinds]


def choices_of(schema: JsonObject) -> dict[str, Json] | None:
    """The values of `enum` or `const`, by their canonical text. None if it has neither."""
    values = schema.get("enum") if isinstance(schema.get("enum"), list) else None
    if "const" in schema:
        is_listed = values is None or canonical(schema["const"]) in map(canonical, values)
        values = [schema["const"]] if is_listed else []
    kinds = _declared_types(schema)
    return None if values is None else {canonical(each): each for each in values if _type_of(each) in kinds}


def implies(schema: JsonObject, keyword: str, bound: Json) -> bool:
    """Whether the schema keeps a bound, as `exclusiveMinimum: 0` keeps `minimum: 0`. None is no bound."""
    if type(bound) not in (int, float) or keyword in CONSTRAINTS:
        return bound is None
    sign = 1 if keyword in LOWER_BOUNDS else -1
    closed, opened = (LOWER_BOUNDS if sign > 0 else UPPER_BOUNDS)[:2]
    names = (closed, opened) if keyword in (closed, opened) else (keyword,)
    given = (dict.fromkeys(LOWER_BOUNDS[2:], 0) | schema).items()
    limits = ((name, value) for name, value in given if name in names and type(value) in (int, float))
    return any((sign * value, name == opened) >= (sign * bound, keyword == opened) for name, value in limits)


def constraints_of(schema: JsonObject) -> JsonObject:
    """Without annotations. A `oneOf` whose alternatives cannot overlap becomes the `anyOf` that it equals."""
    kept = {keyword: value for keyword, value in schema.items() if not is_annotation(keyword)}
    choices = kept.get("oneOf")
    is_movable = "anyOf" not in kept and isinstance(choices, list) and len(choices) <= MAX_ALTERNATIVES
    if is_movable and all(_are_disjoint(*pair) for pair in combinations(kept["oneOf"], 2)):
        kept["anyOf"] = kept.pop("oneOf")
    return kept


def _are_disjoint(first: JsonObject, second: JsonObject) -> bool:
    shared = set(types_of(first)).intersection(types_of(second))
    mine, theirs = choices_of(first), choices_of(second)
    if not shared or (mine is not None and theirs is not None and mine.keys().isdisjoint(theirs)):
        return True
    left, right = properties_of(first), properties_of(second)
    tags = set(required_of(first)).intersection(required_of(second), left, right)
    return shared == {"object"} and any(_are_disjoint(left[tag], right[tag]) for tag in tags)


def alternatives_of(schema: JsonObject) -> list[JsonObject] | None:
    """None if `anyOf` stands beside keywords that cannot be moved into each alternative."""
    if "anyOf" not in schema:
        kinds = schema.get("type")
        return [_of_type(schema, kind) for kind in kinds] if isinstance(kinds, list) else [schema]
    shared = {keyword: value for keyword, value in schema.items() if keyword != "anyOf"}
    choices = schema["anyOf"]
    if not isinstance(choices, list) or not shared.keys() <= {"type", *LOWER_BOUNDS, *UPPER_BOUNDS}:
        return None
    agree = all(each.get(keyword, value) == value for each in choices for keyword, value in shared.items())
    return [shared | each for each in choices] if agree else None


def _of_type(schema: JsonObject, kind: Json) -> JsonObject:
    is_plain = all(is_understood(*pair) for pair in schema.items()) and choices_of(schema) is None
    return {"type": kind} if kind == "null" and is_plain else schema | {"type": kind}
