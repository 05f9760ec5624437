"""The ways to make a fixture's context smaller. Each numbers its parts, and builds a context from some."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from replaygate.inspectors.jsontext import as_json, as_text, parse_json
from replaygate.model.trace import Call, Event, Json, JsonObject, Message
from replaygate.record.diagnose.search import Subset
from replaygate.traces import read_value, to_history

LONG_TEXT = 100

_SENTENCE_END = re.compile(r"(?<=[.!?] )(?=\S)|(?<=[\n。！？])(?=[^\n])")  # noqa: RUF001
_WORDS = re.compile(r"\s*(?:\S+\s*){1,12}")


class Reduction(NamedTuple):
    size: int
    context_with: Callable[[Subset], JsonObject]


def events_in(context: JsonObject) -> list[Event]:
    """A call and its result are one event, so they are never parted."""
    (trace,) = read_value({"context": context, "candidate": {"tool_calls": []}}, "<fixture>")
    return list(trace.events)


def fewer_messages(context: JsonObject) -> Reduction:
    """The last message stays, since it is what the agent answers."""
    *earlier, last = events_in(context)

    def context_with(kept: Subset) -> JsonObject:
        return _with_events(context, [*(earlier[index] for index in sorted(kept)), last])

    return Reduction(len(earlier), context_with)


def shorter_texts(context: JsonObject) -> Reduction:
    """The parts of long messages and results. Each keeps at least one, so that none is empty."""
    events, stored = events_in(context), context.get("tool_results") or []
    values = [each.text if isinstance(each, Message) else each.result for each in events]
    values += [entry["result"] for entry in stored]
    splits = [
        _split(value, is_result=index >= len(events) or isinstance(events[index], Call))
        for index, value in enumerate(values)
    ]
    parts = [(index, part) for index, (each, _) in enumerate(splits) if len(each) > 1 for part in each]

    def context_with(kept: Subset) -> JsonObject:
        shorter = list(values)
        for index in {index for index, _ in parts}:
            whole, join = splits[index]
            chosen = [parts[number][1] for number in sorted(kept) if parts[number][0] == index]
            shorter[index] = join(chosen or whole[:1])
        changed: list[Event] = [
            replace(event, text=value) if isinstance(event, Message) else replace(event, result=value)
            for event, value in zip(events, shorter, strict=False)
        ]
        results = [
            entry | {"result": value} for entry, value in zip(stored, shorter[len(events) :], strict=True)
        ]
        return _with_events(context, changed) | ({"tool_results": results} if results else {})

    return Reduction(len(parts), context_with)


def _split(value: Json, *, is_result: bool) -> tuple[list[Json], Callable[[list[Json]], Json]]:
    """A value's parts, and how to join some. JSON is split by member, so that rules can still read it."""
    if value is None or len(as_text(value)) <= LONG_TEXT:
        return [], list
    if isinstance(value, dict | list) and len(value) == 1:
        ((key, only),) = value.items() if isinstance(value, dict) else [(None, value[0])]
        parts, inner = _split(only, is_result=is_result)
        return parts, lambda kept: [inner(kept)] if key is None else {key: inner(kept)}
    if isinstance(value, dict):
        return list(value.items()), dict
    if isinstance(value, list):
        return value, list
    with suppress(ValueError):
        if is_result and isinstance(parsed := parse_json(str(value).encode()), dict | list):
            members, join = _split(parsed, is_result=True)
            return members, lambda kept: as_json(join(kept))
    sentences = _SENTENCE_END.split(str(value))
    pieces = [
        part for each in sentences for part in (_WORDS.findall(each) if len(each) > LONG_TEXT else [each])
    ]
    return pieces, lambda kept: "".join(kept).strip()


def _with_events(context: JsonObject, events: list[Event]) -> JsonObject:
    rest = {key: value for key, value in context.items() if key not in ("messages", "user_request")}
    if context.get("user_request") is None:
        return {"messages": to_history(events)} | rest
    said = [each.text for each in events if isinstance(each, Message) and each.role == "user"]
    # A request that repeats the last human message is not sent again.
    is_request = isinstance(last := events[-1], Message) and last.role == "user" and said[-2:-1] != said[-1:]
    history = to_history(events[:-1] if is_request else events)
    return ({"user_request": said[-1]} if said else {}) | ({"messages": history} if history else {}) | rest
