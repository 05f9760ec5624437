"""Calls as frameworks without a reader write them, such as in a field beside a row's messages."""

from functools import lru_cache

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.calls import names_arguments
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.unclaimed import KnownCalls, UnclaimedCall, as_unclaimed
from replaygate.traces.shapes import decoded, describe

# DSPy numbers its keys, as in `tool_name_0`.
_NAME_KEY = r"(?i)(?:tool|function|api)_?(?:call_?)?name(?:_\d+)?"
_CALLED_KEY = r"(?i)tools?_?(?:called|invoked)$|(?:called|invoked)_?tools$"
_BEDROCK_AGENT_KEYS = ("invocationInput", "invocationInputs")
_N8N_KEY = "ai_tool"
_MARK_KEYS = frozenset({"action", "node_type", "Name", _N8N_KEY, *_BEDROCK_AGENT_KEYS})
# JSON text has one of these wherever `as_foreign_call` finds a call.
FOREIGN_MARK = (
    r'(?i)"(?:(?:function|api)_?(?:call_?)?name|observation\\*"|action_input|node_type|invocationInput|ai_tool)'
    r"|(?:called|invoked)_?tools|tools?_?(?:called|invoked)"
)


class Action(UnclaimedCall, frozen=True):
    """Its tool's name cannot be told from the rest, so any call may be the one that it shows."""

    def is_explained(self, known: KnownCalls) -> bool:
        return bool(known.calls)


@lru_cache(maxsize=4096)
def is_foreign_key(key: str) -> bool:
    """`as_foreign_call` finds nothing in an object that neither has such a key nor sits under one."""
    return key in _MARK_KEYS or _names_tool(key) or compiled(_CALLED_KEY).search(key[-100:]) is not None


def _names_tool(key: str) -> bool:
    return compiled(_NAME_KEY).fullmatch(key) is not None


def as_foreign_call(node: JsonObject, key: str) -> UnclaimedCall | None:
    """`key` is the one that the object, or its list, sits under."""
    if not (is_foreign_key(key) or any(map(is_foreign_key, node))):
        return None
    if (key in _BEDROCK_AGENT_KEYS and any(map(_is_object, node.values()))) or (
        key == _N8N_KEY and "json" in node
    ):
        return Action(None, None, f"an entry of `{key}`")
    if node.get("node_type") == "Action":
        return _as_branch(node)
    if name := _name_in(node, key):
        return UnclaimedCall(name, None, describe(node))
    is_step = type(node.get("action")) is str and node["action"] and node.get("observation")
    # An action that was cut from a `response` is found there, as a call written as text.
    return Action(None, None, describe(node)) if is_step and "response" not in node else None


def _name_in(node: JsonObject, key: str) -> str | None:
    names = [node[each] for each in node if _names_tool(each)]
    if compiled(_CALLED_KEY).search(key[-100:]):
        names.append(node.get("name"))
    elif "action_input" in node:
        names.append(node.get("action"))
    elif _is_object(node.get("Arguments")):
        names.append(node.get("Name"))
    elif "description" in node or not any(names_arguments(k) and _are_arguments(v) for k, v in node.items()):
        return None
    return next((name for name in names if type(name) is str and name), None)


def _is_object(value: Json) -> bool:
    return type(value) is dict


def _are_arguments(value: Json) -> bool:
    value = decoded(value)
    return type(value) is dict and "properties" not in value


def _as_branch(node: JsonObject) -> UnclaimedCall | None:
    """ToolBench's search tree keeps the branches that the agent gave up, which its messages leave out."""
    children = node.get("children")
    if not (type(children) is list and children and type(children[0]) is dict):
        return None
    call = as_unclaimed({"name": node.get("description"), "arguments": children[0].get("description")})
    return call and UnclaimedCall(call.name, call.arguments, "an `Action` node of a search tree")
