"""Reads one call that an agent is about to make. Nothing in the call can mark it as approved or refused."""

from collections.abc import Callable

from replaygate.errors import InputError
from replaygate.model.trace import Expectation, Json, JsonObject, Trace
from replaygate.traces import calls
from replaygate.traces.native.reading import holds_calls, read_row
from replaygate.traces.native.spelling import check_spelling, misspelling_of
from replaygate.traces.native.writing import recorded_arguments
from replaygate.traces.shapes import ShapeError, describe, first_of, without, without_nulls
from replaygate.traces.usage import read_usage

_HISTORY_KEYS = frozenset({"messages", "user_request"})
_CONTEXT_KEYS = _HISTORY_KEYS | {"tools", "state", "policy_version", "tool_results"}
_ROW_ONLY_KEYS = frozenset({"expect", "candidate", "egress_domain", *Expectation.__struct_fields__})
_METADATA_KEYS = ("metadata", "meta", "_meta")
# A near miss counts only if it holds what the real key would, so that text under `content` is no `context`.
_SPELLINGS: tuple[tuple[frozenset[str], type], ...] = (
    (frozenset({"name", "tool"}), str),
    (frozenset({"arguments", "parameters", "params", "input"}), object),
    (frozenset({"context"}), dict),
    (frozenset({"approvals"}), list),
)


def read_live_call(value: Json, name: str, is_checked: Callable[[str], object]) -> tuple[Trace, JsonObject]:
    """A trace of the one call, and the caller's own keys. Raises InputError.

    `is_checked` says whether the policy mentions an argument name.
    """
    try:
        if type(value) is not dict:
            raise ShapeError(f"expected one tool call, as an object, but found {describe(value)}")
        return _read(value, name, is_checked)
    except ShapeError as error:
        raise InputError(name, None, str(error).replace("`candidate.approvals`", "`approvals`")) from None


def _read(value: JsonObject, name: str, is_checked: Callable[[str], object]) -> tuple[Trace, JsonObject]:
    if len(value) == 2:
        tool, arguments = first_of(value, "name", "tool"), first_of(value, "arguments", "args")
        if type(tool) is str and tool and type(arguments) is dict:
            return _as_trace({"name": tool, "arguments": arguments}, None, None, name), {}
    entry = without_nulls(value)
    context, approvals = entry.pop("context", None), entry.pop("approvals", None)
    bodies = calls.bodies_of(entry)
    _refuse_two_calls(bodies)
    call = calls.read_call(entry)
    has_arguments = any(first_of(body, *calls.ARGUMENT_KEYS) is not None for body in bodies)
    metadata = [pair for body in bodies for pair in without(body, calls.CALL_KEYS).items()]
    for key, item in metadata:
        _refuse_misplaced(key, item)
        if not has_arguments and _looks_like_arguments(key, item, is_checked):
            cause = f"the call has `{key}` but no `arguments`; give `arguments`, even if it is empty"
            raise ShapeError(cause)
        if holds_calls(key, item, [call]):
            raise ShapeError(f"`{key}` holds another tool call; send one call at a time")
    plain = without_nulls({"name": call.name, "arguments": recorded_arguments(call), "id": call.id})
    # Older callers may use these keys for something else, so a value of another kind stays metadata.
    if type(agent := entry.get("agent")) is str:
        plain["agent"] = agent
    usage = entry["usage"] if read_usage(entry.get("usage")) else None
    return _as_trace(plain, context, approvals, name, usage), dict(metadata)


def _as_trace(call: JsonObject, context: Json, approvals: Json, name: str, usage: Json = None) -> Trace:
    """Goes through a native row, so that `check` reads the audit log as this read the call."""
    candidate = without_nulls({"tool_calls": [call], "approvals": approvals, "usage": usage})
    trace = read_row(without_nulls({"candidate": candidate, "context": context}), name, 1)
    if context is not None:
        _refuse_misplaced_history(context)
    # An empty object is what a caller sends by default. Only `messages: []` says that nothing came before.
    trace.has_history = context is not None and first_of(context, *_HISTORY_KEYS) is not None
    trace.is_live = True
    return trace


def _refuse_two_calls(bodies: list[JsonObject]) -> None:
    """The caller may run another reading than the one that was judged."""
    given = (body.get(key) for body in bodies for key in calls.NAME_KEYS)
    names = [name for name in given if name is not None and not any(name is body for body in bodies)]
    is_nested = any(body.get(key) is not None for body in bodies[1:] for key in calls.ENVELOPE_KEYS)
    if len(bodies) > 2 or is_nested or any(name != names[0] for name in names):
        raise ShapeError(f"the call names more than one tool: it is {describe(bodies[0])}")


def _refuse_misplaced(key: str, item: Json) -> None:
    if key in _HISTORY_KEYS:
        raise ShapeError(f"`{key}` has no effect here; move it into `context`")
    if key in _ROW_ONLY_KEYS:
        raise ShapeError(f"`{key}` belongs to a recorded row, and has no effect on a live call")
    for known, kind in _SPELLINGS:
        if item is not None and isinstance(item, kind) and (meant := misspelling_of(key, known)):
            raise ShapeError(f"unknown key `{key}` in a tool call; did you mean `{meant}`?")


def _looks_like_arguments(key: str, item: Json, is_checked: Callable[[str], object]) -> bool:
    if key in _METADATA_KEYS or not item:
        return False
    return type(item) is list or bool(calls.parse_arguments(item) or is_checked(key))


def _refuse_misplaced_history(context: JsonObject) -> None:
    unknown = without(context, _CONTEXT_KEYS)
    check_spelling(unknown, _HISTORY_KEYS, "`context`")
    for key, value in unknown.items():
        if holds_calls(key, value, []):
            raise ShapeError(f"`context.{key}` holds tool calls; rules see only those in `context.messages`")
