"""A streamed reply as a list of events, with each text in one piece: a secret in many pieces is not found."""

import json
import re
from collections.abc import Iterator
from typing import Any

EVENT_STREAM = "text/event-stream"
JSON_LINES = "application/x-ndjson"

_END = "[DONE]"
_TEXT_KEYS = frozenset(
    "delta content text refusal reasoning reasoning_content thinking summary transcript "
    "arguments partial_json".split()
)
# Chat, Anthropic, Gemini and Ollama keep their pieces below these. A Responses event's `delta` is one itself.
_HOLDERS = frozenset({"delta", "candidates", "message"})
_PLACE_KEYS = ("index", "output_index", "content_index", "summary_index", "item_id", "thought")
# These differ from one event to the next, and no client needs them.
_COUNTERS = ("obfuscation", "sequence_number", "created", "created_at")

Event = dict[str, Any]
"""`data`, and `event` if it has a name."""


def read_events(text: str, kind: str) -> list[Event]:
    """Raises ValueError."""
    if kind == JSON_LINES:
        return _joined([{"data": json.loads(line)} for line in text.split("\n") if line.strip()])
    events = []
    for block in re.sub(r"\r\n?", "\n", text).split("\n\n"):
        fields = re.findall(r"(?m)^(event|data): ?(.*)", block)
        if data := "\n".join(value for name, value in fields if name == "data").strip():
            events.append(dict(fields) | {"data": data if data == _END else json.loads(data)})
    return _joined(events)


def write_events(events: list[Event], kind: str) -> str:
    lines = []
    for event in events:
        data = _END if event["data"] == _END else json.dumps(event["data"])
        name = f"event: {event['event']}\n" if "event" in event else ""
        lines.append(f"{data}\n" if kind == JSON_LINES else f"{name}data: {data}\n\n")
    return "".join(lines)


def _joined(events: list[Event]) -> list[Event]:
    """Moves each text to its first piece, and drops the events that then only repeat the one before."""
    firsts: dict[Any, dict[str, Any]] = {}
    kept: list[Event] = []
    last_emptied = None
    for event in events:
        moved = []
        for place, holder, key in _pieces(event["data"], (), is_inside=False):
            if holder.get("name") and place in firsts and firsts[place][key].endswith("}"):
                del firsts[place]  # Some servers give every call the same index.
            moved.append((first := firsts.setdefault(place, holder)) is not holder)
            if first is not holder:
                first[key] += holder[key]
                holder[key] = ""
        emptied = _without_counters(event["data"]) if moved and all(moved) else None
        if emptied is None or emptied != last_emptied:
            kept.append(event)
        last_emptied = emptied
    return kept


def _pieces(node: Any, place: tuple[Any, ...], *, is_inside: bool) -> Iterator[tuple[Any, Any, str]]:
    """Each piece of text as the place of its text, the object that holds it, and its key."""
    if isinstance(node, list):
        for item in node:
            yield from _pieces(item, place, is_inside=is_inside)
    elif isinstance(node, dict):
        here = (*place, *(str(node.get(key)) for key in _PLACE_KEYS))
        for key, value in node.items():
            if isinstance(value, str) and key in _TEXT_KEYS and (is_inside or key == "delta"):
                yield (*here, key, None if is_inside else node.get("type")), node, key
            elif key not in ("args", "arguments", "response", "item", "citation"):
                yield from _pieces(value, (*here, key), is_inside=is_inside or key in _HOLDERS)


def _without_counters(data: dict[str, Any]) -> str:
    return json.dumps({key: value for key, value in data.items() if key not in _COUNTERS})
