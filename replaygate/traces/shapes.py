"""Checks the shape of JSON where it is read, so that bad input raises ShapeError and a bug does not."""

from collections.abc import Container, Hashable

from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json
from replaygate.model.trace import Json, JsonObject
from replaygate.text import first_few

_MISSHAPEN = "a message or log entry is not as its format defines it"
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
WRONG_TYPE = f"{_MISSHAPEN}: a field has the wrong type"


class ShapeError(ValueError):
    """A record cannot be read exactly. The reader adds the file and line."""


def cause_of(error: ShapeError | RecursionError) -> str:
    """The parser bounds the depth of each JSON text, but texts can hold one another."""
    too_deep = f"JSON inside strings is nested deeper than the limit of {MAX_DEPTH} levels"
    return str(error) if isinstance(error, ShapeError) else too_deep


def required(node: JsonObject, key: str) -> Json:
    if key not in node:
        raise ShapeError(f"{_MISSHAPEN}: the key {key!r} is missing")
    return node[key]


def object_at(node: JsonObject, key: str) -> JsonObject:
    value = node.get(key)
    return value if type(value) is dict else as_object(required(node, key))


def _wrong_type(value: Json, expected: str) -> ShapeError:
    return ShapeError(f"{WRONG_TYPE}: it must be {expected}, not {describe(value)}")


def as_object(value: Json) -> JsonObject:
    if type(value) is not dict:
        raise _wrong_type(value, _KINDS[dict])
    return value


def as_list(value: Json) -> list[Json]:
    if type(value) is not list:
        raise _wrong_type(value, _KINDS[list])
    return value


def as_objects(value: Json) -> list[JsonObject]:
    return list(map(as_object, as_list(value)))


def as_string(value: Json) -> str:
    if type(value) is not str:
        raise _wrong_type(value, _KINDS[str])
    return value


def as_key(value: Json) -> Hashable:
    """An id or an index from the input, fit to be a key of a dict."""
    if isinstance(value, dict | list):
        raise _wrong_type(value, "an id")
    key: Hashable = value
    return key


def optional(node: JsonObject, key: str, kind: type, prefix: str) -> Json:
    """A field of a native row, which may be absent. `prefix` is the path to `node`, for the error."""
    value = node.get(key)
    if value is None or type(value) is kind:
        return value
    raise ShapeError(f"`{prefix}{key}` must be {_KINDS[kind]}, not {describe(value)}")


def describe(value: Json) -> str:
    """Says what was seen without quoting any value."""
    if isinstance(value, dict):
        return f"an object with the keys {first_few(value, 12)}" if value else "an empty object"
    return "null" if value is None else _KINDS.get(type(value), "a number")


def first_of(node: JsonObject, *keys: str) -> Json:
    for key in keys:
        if (value := node.get(key)) is not None:
            return value
    return None


def without(node: JsonObject, keys: Container[str]) -> JsonObject:
    return {key: value for key, value in node.items() if key not in keys}


def without_nulls(node: JsonObject) -> JsonObject:
    return {key: value for key, value in node.items() if value is not None}


def as_id(value: Json) -> str | None:
    if type(value) is str:
        return value or None
    return None if value is None or type(value) not in (int, float) else str(value)


def decoded(value: Json) -> Json:
    """Structured values travel as JSON text. Any other text stays as it is."""
    if type(value) is str and value.lstrip().startswith(("{", "[")):
        try:
            return parse_json(value.encode())
        except ValueError:
            return value
    return value
