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
    traces = read_value(as_json(value), NAME)
    if len(traces) != 1:
        raise InputError(NAME, None, f"expected one conversation, but found {len(traces)}")
    return traces[0]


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
