"""A call's name and arguments, however a log spells them."""

import re
from functools import lru_cache

from replaygate.inspectors.jsontext import parse_json
from replaygate.inspectors.pyliteral import python_literal
from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.shapes import ShapeError, as_id, describe, first_of

UNIQUE_ID_LENGTH = 16

NAME_KEYS = ("name", "tool", "tool_name", "toolName", "function_name", "function")
ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "tool_input", "tool_args", "kwargs")
ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "toolUseId", "id")
ENVELOPE_KEYS = ("function", "custom", "functionCall", "function_call", "toolUse")
CALL_KEYS = frozenset({*NAME_KEYS, *ARGUMENT_KEYS, *ID_KEYS, *ENVELOPE_KEYS, "type"})
_OTHER_ARGUMENT_KEY = (
    r"(?i)(?:(?:tool|function|call|input|parsed|raw)_?)?(?:arguments|args|parameters|param(?:s|_dict)|inputs?)"
    r"(?:_?(?:as_?)?json|_\d+)?"
)


@lru_cache(maxsize=1024)
def names_arguments(key: str) -> bool:
    """For the rarer spellings too, such as DeepEval's `input_parameters` or ElevenLabs' `params_as_json`."""
    return re.fullmatch(_OTHER_ARGUMENT_KEY, key) is not None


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


def keep_generic_name(call: Call, logged: Json) -> Call:
    """A framework may log all hosted MCP calls under one name, and a policy may restrict them by it."""
    if type(logged) is str and logged and logged != call.name:
        call.logged_as, call.server = logged, call.server or ""
    return call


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
    if not given and body.keys().isdisjoint(ARGUMENT_KEYS):
        pairs = (pair for holder in holders for pair in holder.items())
        given = [value for key, value in pairs if names_arguments(key) and value not in (None, "", {}, [])]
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
            literal = python_literal(value) if value.strip() else {}
            return literal if type(literal) is dict else None
    if isinstance(value, dict):
        return value
    # PHP and Lua write an empty object as an empty array.
    return {} if value is None or value == [] else None
