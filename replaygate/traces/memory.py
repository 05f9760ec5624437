"""Reads a trace from a running program's own objects."""

import json
from typing import Any

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Json, Trace
from replaygate.traces.reader import read_value

NAME = "<memory>"


def as_json(value: Any) -> Json:
    """What the value would be once saved and read again: checks see plain JSON types and nothing else."""
    try:
        return parse_json(json.dumps(value, default=_plain).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(NAME, None, f"cannot be written as JSON: {error}") from None


def trace_of(value: Any) -> Trace:
    """Raises InputError unless the value holds exactly one conversation."""
    traces = read_value(as_json(_saved(value)), NAME)
    if len(traces) != 1:
        raise InputError(NAME, None, f"expected one conversation, but found {len(traces)}")
    # Pydantic AI says only in a run's output which calls wait for a person.
    asked = getattr(getattr(value, "output", None), "approvals", None)
    waiting = {getattr(part, "tool_call_id", None) for part in asked} if isinstance(asked, list) else set()
    for call in traces[0].calls:
        if call.id is not None and call.id in waiting and call.result is None:
            call.consent = "waiting"
    return traces[0]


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
