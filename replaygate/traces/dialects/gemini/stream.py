"""Gemini streams one turn as several whole responses, each with the usage so far."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.shapes import as_list, as_object, first_of

_TEXT_KEYS = frozenset({"text", "thoughtSignature", "thought_signature"})


def join_chunks(values: list[Json]) -> list[Json]:
    """One response for each run of chunks up to a finish reason. Anything else is left as it is."""
    joined: list[Json] = []
    for value in values:
        if joined and _continues(joined[-1], value):
            joined[-1] = _merged(joined[-1], value)
        else:
            joined.append(value)
    return joined


def _candidate(chunk: Json) -> JsonObject | None:
    match chunk:
        case {"candidates": [dict(only)]} if not only.get("index"):
            return only
    return None


def _continues(earlier: Json, chunk: Json) -> bool:
    if (before := _candidate(earlier)) is None or _candidate(chunk) is None:
        return False
    one, other = (first_of(each, "responseId", "response_id") for each in (earlier, chunk))
    return one == other and not first_of(before, "finishReason", "finish_reason")


def _merged(earlier: JsonObject, chunk: JsonObject) -> JsonObject:
    before, after = earlier["candidates"][0], chunk["candidates"][0]
    parts = _parts(before)
    for part in _parts(after):
        if parts and _is_text(part) and _is_text(parts[-1]):
            parts[-1] = {"text": parts[-1]["text"] + part["text"]}
        else:
            parts.append(part)
    # A later chunk may repeat the grounding with fewer of its fields.
    candidate = before | {
        key: before[key] | value if type(value) is type(before.get(key)) is dict else value
        for key, value in after.items()
        if value
    }
    if parts:
        candidate["content"] = as_object(candidate["content"]) | {"parts": parts}
    return earlier | chunk | {"candidates": [candidate]}


def _parts(candidate: JsonObject) -> list[Json]:
    return [*as_list(as_object(candidate.get("content") or {}).get("parts") or [])]


def _is_text(part: Json) -> bool:
    return type(part) is dict and type(part.get("text")) is str and part.keys() <= _TEXT_KEYS
