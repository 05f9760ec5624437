"""What loggers put around a conversation, whatever its format."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.detect.patterns import compiled

_HEADER_TYPE = r"(?i)session(?:[-_.]?(?:start|started|meta|metadata|header|info))?|metadata|header"
_LABEL = r"[\w:|.-]{1,100}"


def is_session_header(record: JsonObject) -> bool:
    """Such as `{"type": "session", "cwd": "/app"}`. Anything nested might hide a call."""
    is_flat = not any(type(value) in (dict, list) for value in record.values())
    return is_flat and compiled(_HEADER_TYPE).fullmatch(str(record.get("type"))) is not None


def without_labels(record: list[Json]) -> list[Json]:
    """A stream may give each event after its kind and its place, as in `[["team"], "updates", {…}]`."""
    is_event = len(record) <= 3 and type(record[-1]) is dict and all(map(_is_label, record[:-1]))
    return record[-1:] if is_event else record


def _is_label(value: Json) -> bool:
    words = value if type(value) is list else [value]
    return all(type(word) is str and compiled(_LABEL).fullmatch(word) for word in words)
