"""Gemini streams a turn as several whole responses, and its SDKs send those back as several messages."""

from replaygate.model.trace import Json, JsonObject


def joined_response(chunks: list[Json]) -> Json:
    """One response with all the parts and the last usage, which is the total. Other shapes stay apart."""
    whole: JsonObject = {}
    candidate: JsonObject = {}
    parts: list[Json] = []
    for chunk in chunks:
        if not isinstance(chunk, dict):
            return chunks
        match chunk.get("candidates") or [{}]:
            case [dict(only)] if not only.get("index"):
                whole, candidate = whole | chunk, candidate | only
                parts += _parts_of(only.get("content"))
            case _:
                return chunks
    content = {"content": {"role": "model", "parts": _joined(parts)}} if parts else {}
    return whole | {"candidates": [candidate | content]}


def joined_contents(contents: list[Json]) -> list[Json]:
    """A request's history, with each turn of the model in the form that `joined_response` gives."""
    joined: list[Json] = []
    for content in contents:
        if _is_models(content):
            earlier = _parts_of(joined.pop()) if joined and _is_models(joined[-1]) else []
            content = content | {"parts": _joined([*earlier, *_parts_of(content)])}
        joined.append(content)
    return joined


def _is_models(content: Json) -> bool:
    return isinstance(content, dict) and content.get("role") == "model"


def _parts_of(content: Json) -> list[Json]:
    parts = content.get("parts") if isinstance(content, dict) else None
    return parts if isinstance(parts, list) else [parts] if parts else []


def _joined(parts: list[Json]) -> list[Json]:
    joined: list[Json] = []
    for part in parts:
        if joined and _is_text(part) and _is_text(joined[-1]):
            joined[-1] = {"text": joined[-1]["text"] + part["text"]}
        else:
            joined.append(part)
    return joined


def _is_text(part: Json) -> bool:
    is_plain = isinstance(part, dict) and part.keys() <= {"text", "thoughtSignature", "thought_signature"}
    return is_plain and isinstance(part.get("text"), str)
