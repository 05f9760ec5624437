"""Reads a trace from a running program's own objects."""

import json
import re
from typing import Any

from msgspec.structs import replace

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Call, Json, Trace
from replaygate.traces.native.reading import read_approval
from replaygate.traces.reader import read_value
from replaygate.traces.shapes import ShapeError, describe, first_of

NAME = "<memory>"


def as_json(value: Any) -> Json:
    """What the value would be once saved and read again: checks see plain JSON types and nothing else."""
    try:
        return parse_json(json.dumps(value, default=_plain).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(NAME, None, f"cannot be written as JSON: {error}") from None


def trace_of(value: Any) -> Trace:
    """Raises InputError unless the value holds exactly one conversation."""
    if getattr(value, "is_complete", None) is False:
        raise InputError(NAME, None, "this streamed run has not ended. Read its stream to the end first")
    saved = as_json(_saved(value))
    if isinstance(saved, str) and not isinstance(value, str):
        cause = f"expected a conversation or the result of a run, but found {type(value).__name__}"
        raise InputError(NAME, None, cause)
    traces = read_value(saved, NAME)
    if len(traces) != 1:
        raise InputError(NAME, None, f"expected one conversation, but found {len(traces)}")
    (trace,) = traces
    unanswered = [call for call in trace.calls if call.result is None]
    for call in (*_deferred(value, unanswered), *_interrupted(saved, unanswered)):
        call.consent = call.consent or "waiting"
    return trace


def with_approvals(trace: Trace, approvals: Any) -> Trace:
    """A copy that also has these records, which are written as a row's `approvals` are."""
    try:
        if not isinstance(records := as_json(approvals), list):
            raise ShapeError(f"`approvals` must be a list, not {describe(records)}")
        return replace(
            trace, approvals=[*trace.approvals, *map(read_approval, records)], records_approvals=True
        )
    except ShapeError as error:
        raise InputError(NAME, None, str(error).replace("`candidate.approvals`", "`approvals`")) from None


def _deferred(result: Any, unanswered: list[Call]) -> list[Call]:
    """Pydantic AI says only in a run's output which calls wait for a person."""
    asked = getattr(getattr(result, "output", None), "approvals", None)
    ids = {getattr(part, "tool_call_id", None) for part in asked} if isinstance(asked, list) else set()
    return [call for call in unanswered if call.id is not None and call.id in ids]


def _interrupted(state: Json, unanswered: list[Call]) -> list[Call]:
    """A graph's own `interrupt()` holds the calls that it names, or else the only one with no result."""
    pauses = first_of(state, "__interrupt__", "interrupts") if isinstance(state, dict) else None
    # The middleware's pause lists its calls, and the reader has marked those.
    if not pauses or any(call.consent == "waiting" for call in unanswered):
        return []
    words = set(re.findall(r"[\w-]+", json.dumps(pauses)))
    named = [call for call in unanswered if call.id in words] or [c for c in unanswered if c.name in words]
    return unanswered if len(unanswered) == 1 else named


def _saved(value: Any) -> Any:
    """The result of a framework's run, as that framework saves it. LangGraph's is a state already."""
    if hasattr(value, "all_messages_json"):  # Pydantic AI
        return json.loads(value.all_messages_json())
    if hasattr(value, "to_state") and hasattr(value, "new_items"):  # The OpenAI Agents SDK
        # The user's context object is no part of the conversation, and need not be JSON.
        state = value.to_state().to_json(context_serializer=lambda _: {})
        return state | {"context": state["context"] | {"context": {}}}
    return value


def _plain(value: Any) -> Any:
    """SDKs keep their messages in Pydantic models and dataclasses."""
    import dataclasses

    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "keys"):
        return dict(value)
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
