"""A call's name and arguments, however a log spells them."""

from typing import Any

from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json
from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.shapes import ShapeError, as_id, describe, first_of

MAX_LITERAL = 1 << 20
UNIQUE_ID_LENGTH = 16

NAME_KEYS = ("name", "tool", "tool_name", "toolName", "function_name", "function")
ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "tool_input", "tool_args", "kwargs")
ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "toolUseId", "id")
ENVELOPE_KEYS = ("function", "custom", "functionCall", "function_call", "toolUse")
CALL_KEYS = frozenset({*NAME_KEYS, *ARGUMENT_KEYS, *ID_KEYS, *ENVELOPE_KEYS, "type"})


def has_unique_id(call: Call) -> bool:
    """Small servers number calls from 0 in every reply, so a short id says little."""
    return call.id is not None and len(call.id) >= UNIQUE_ID_LENGTH


def make_call(name: Json, arguments: Json, call_id: Json = None) -> Call:
    if type(name) is not str or not name:
        raise ShapeError("a tool call has no name")
    parsed = parse_arguments(arguments)
    if parsed is None:
        return Call(name, {"input": arguments}, 0, as_id(call_id), None, True)
    return Call(name, parsed, 0, as_id(call_id))


def read_call(entry: Json) -> Call:
    """An entry of a `tool_calls` list, flat or in a provider's envelope."""
    if type(entry) is not dict:
        raise ShapeError(f"a tool call must be an object, not {describe(entry)}")
    body = next((entry[key] for key in ENVELOPE_KEYS if type(entry.get(key)) is dict), entry)
    name = first_of(body, *NAME_KEYS) or entry.get("name")
    if type(name) is not str or not name:
        raise ShapeError(f"a tool call has no name: it is {describe(entry)}")
    if name.startswith("{") and name is entry.get("function"):
        raise ShapeError("a tool call's `function` is an object that was saved as text")
    holders = (body,) if body is entry else (body, entry)
    values = (holder.get(key) for holder in holders for key in ARGUMENT_KEYS)
    given = [value for value in values if value not in (None, "", {})]
    if any(parse_arguments(other) != parse_arguments(given[0]) for other in given[1:]):
        raise ShapeError(f"a tool call gives two different sets of arguments: it is {describe(entry)}")
    arguments = given[0] if given else None
    if entry.get("type") in ("custom", "custom_tool_call") and type(arguments) is str:
        arguments = {"input": arguments}
    return make_call(name, arguments, first_of(entry, *ID_KEYS) or first_of(body, *ID_KEYS))


def bodies_of(entry: JsonObject) -> list[JsonObject]:
    """The entry of a call, and what its envelopes hold."""
    return [entry, *(entry[key] for key in ENVELOPE_KEYS if type(entry.get(key)) is dict)]


def parse_arguments(value: Json) -> JsonObject | None:
    """None when the value is no object, JSON text, Python literal or empty."""
    if type(value) is str:
        try:
            return parse_arguments(parse_json(value.encode()))
        except ValueError:
            return _python_literal(value) if value.strip() else {}
    if isinstance(value, dict):
        return value
    # PHP and Lua write an empty object as an empty array.
    return {} if value is None or value == [] else None


def _python_literal(text: str) -> JsonObject | None:
    if len(text) > MAX_LITERAL or not text.lstrip().startswith("{"):
        return None
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval")
        value = ast.literal_eval(tree)
        for node in ast.walk(tree):
            keys = node.keys if isinstance(node, ast.Dict) else []
            if len({_as_text(ast.literal_eval(key)) for key in keys if key}) < len(keys):
                return None
        return _as_json(value, 1) if isinstance(value, dict) else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _as_text(value: object) -> str:
    """Joins the halves of a surrogate pair, and replaces a lone half."""
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _as_json(value: Any, depth: int) -> Json:
    if depth > MAX_DEPTH:
        raise ValueError("too deep")
    if isinstance(value, dict):
        return {_as_text(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    if isinstance(value, str):
        return _as_text(value)
    if value is None or isinstance(value, int | float):
        str(value)  # Raises for a hexadecimal integer too long to print.
        return value
    raise ValueError("not a JSON type")
