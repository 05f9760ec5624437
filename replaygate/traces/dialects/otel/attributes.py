"""A span's attributes as one flat object, however the exporter spelled them."""

import re
from collections.abc import Iterator

from replaygate.model.trace import Json, JsonObject
from replaygate.traces import shapes
from replaygate.traces.shapes import ShapeError, as_object, as_objects, decoded

INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
_LISTED = re.compile(r"(\d{1,9})\.(.+)")
NAMESPACES = ("openinference", "gen_ai", "llm", "tool", "input", "output", "session")


def object_or_empty(value: Json) -> JsonObject:
    return value if type(value) is dict else {}


def first_object(values: Json) -> JsonObject:
    return as_object(next(iter(shapes.as_list(values)), None))


def attributes_of(node: JsonObject) -> JsonObject:
    """OTLP lists keys and typed values, Jaeger lists tags, and SDK dumps have an object."""
    given = decoded(node.get("attributes")) or node.get("tags") or node.get("fields") or {}
    if type(given) is dict:
        nested = (pair for name in NAMESPACES if name in given for pair in flattened(name, given[name]))
        return dict(nested) | given
    return {
        shapes.as_string(shapes.required(pair, "key")): _plain(pair.get("value"))
        for pair in as_objects(given)
    }


def flattened(key: str, value: Json) -> Iterator[tuple[str, Json]]:
    """Phoenix stores attributes nested, one level for each dot."""
    yield key, value
    if type(value) in (dict, list):
        for name, inner in value.items() if type(value) is dict else enumerate(value):
            yield from flattened(f"{key}.{name}", inner)


def _plain(value: Json) -> Json:
    if type(value) is not dict or not value:
        return value
    kind, inner = next(iter(value.items()))
    if kind.startswith("array"):
        return [_plain(item) for item in shapes.as_list(as_object(inner).get("values") or [])]
    if kind.startswith("kvlist"):
        return attributes_of({"attributes": as_object(inner).get("values")})
    try:
        return int(inner) if kind.startswith("int") else inner
    except (TypeError, ValueError, OverflowError):
        raise ShapeError(shapes.WRONG_TYPE) from None


def numbered(attributes: JsonObject, prefix: str) -> list[JsonObject]:
    """The list that was flattened into keys such as `prefix.0.role`."""
    entries: dict[int, JsonObject] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and (found := _LISTED.fullmatch(key, len(prefix) + 1)):
            entries.setdefault(int(found[1]), {})[found[2]] = value
    return [entries[number] for number in sorted(entries)]
