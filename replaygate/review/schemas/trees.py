"""Reads a tool's JSON Schema as one plain tree: its references resolved, its arguments, a value that fits."""

from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import unquote

from replaygate.model.trace import Json, JsonObject
from replaygate.review.regex_samples import texts_matching

MAX_NODES = 20_000
MAX_DEPTH = 60

Path: TypeAlias = tuple[str | None, ...]
"""Keys from the top. None stands for any item of a list."""

ANNOTATIONS = frozenset(
    """$comment $schema default deprecated description discriminator example examples propertyOrdering
    readOnly title writeOnly""".split()
)
LOOP = "$loop"
"""Replaces a reference to an enclosing schema. Its value is how many references lie between them."""
UNRESOLVED = "$ref"
ABSENT = object()
"""As a value for `sample_of`: leave the key out."""

_ONE = frozenset(
    """additionalItems additionalProperties contains else if items not propertyNames then unevaluatedItems
    unevaluatedProperties""".split()
)
_MANY = frozenset({"allOf", "anyOf", "oneOf", "prefixItems", "items"})
_NAMED = frozenset({"properties", "patternProperties", "dependentSchemas"})
_SAMPLES = {"boolean": True, "null": None}


def is_annotation(keyword: str) -> bool:
    return keyword in ANNOTATIONS or keyword.startswith("x-")


def inlined(schema: JsonObject) -> JsonObject:
    """Every schema in the result is an object. A reference that cannot be followed stays, as UNRESOLVED."""
    return _Inliner(schema).node(schema, ("#",), 0)


class _Inliner:
    def __init__(self, root: JsonObject) -> None:
        self.root = root
        self.nodes = 0

    def node(self, schema: Json, followed: tuple[str, ...], depth: int) -> JsonObject:
        self.nodes += 1
        if not isinstance(schema, dict):
            return {"type": []} if schema is False else {}
        if depth > MAX_DEPTH:
            return {UNRESOLVED: "too deep"}
        kept = [keyword for keyword in schema if keyword not in ("$ref", "$defs", "definitions")]
        own = {keyword: self._value(keyword, schema[keyword], followed, depth + 1) for keyword in kept}
        parts = own.pop("allOf") if isinstance(own.get("allOf"), list) else []
        if "$ref" in schema:
            parts.append(self._target(str(schema["$ref"]), followed, depth + 1))
        if len(parts) == 1 and all(map(is_annotation, own)):
            return dict(parts[0]) | own
        return own | {"allOf": parts} if parts else own

    def _value(self, keyword: str, value: Json, followed: tuple[str, ...], depth: int) -> Json:
        if keyword in _MANY and isinstance(value, list):
            return [self.node(each, followed, depth) for each in value]
        if keyword in _NAMED and isinstance(value, dict):
            return {name: self.node(each, followed, depth) for name, each in value.items()}
        return self.node(value, followed, depth) if keyword in _ONE else value

    def _target(self, reference: str, followed: tuple[str, ...], depth: int) -> JsonObject:
        if reference in followed:
            return {LOOP: followed[::-1].index(reference)}
        target: Json = self.root if reference.startswith("#/") and self.nodes < MAX_NODES else None
        for step in unquote(reference).split("/")[1:]:
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            key = step.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, dict) else None
        return {UNRESOLVED: reference} if target is None else self.node(target, (*followed, reference), depth)


def path_text(path: Path) -> str:
    return "".join("[]" if step is None else f".{step}" for step in path).removeprefix(".")


def properties_of(schema: JsonObject) -> dict[str, JsonObject]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def required_of(schema: JsonObject) -> list[str]:
    required = schema.get("required")
    return [key for key in required if isinstance(key, str)] if isinstance(required, list) else []


def subschemas(schema: JsonObject, path: Path = ()) -> Iterator[tuple[Path, JsonObject]]:
    """The schema and all that lie under it, each with the path of the value that it describes."""
    yield path, schema
    for keyword, value in schema.items():
        if keyword in _NAMED and isinstance(value, dict):
            steps: dict[str, Path] = {name: (name,) if keyword == "properties" else ("*",) for name in value}
            children = [(steps[name], child) for name, child in value.items()]
        elif keyword in _ONE or (keyword in _MANY and isinstance(value, list)):
            step: Path = (None,) if keyword.lower().endswith("items") else ()
            step = ("*",) if keyword == "additionalProperties" else step
            children = [(step, child) for child in (value if isinstance(value, list) else [value])]
        else:
            continue
        for step, child in children:
            if isinstance(child, dict):
                yield from subschemas(child, (*path, *step))


def descriptions_in(schema: JsonObject) -> str:
    """A paragraph for each, after the path that it describes."""
    described = ((path_text(path), part.get("description")) for path, part in subschemas(schema))
    return "\n\n".join(f"{name}: {text}" if name else str(text) for name, text in described if text)


def sample_of(schema: JsonObject, path: Path | None = None, value: Json = None) -> Json:
    """A small value that is likely to fit, with `value` at `path` if that is given."""
    if path == ():
        return value
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if isinstance(choices, list) and "properties" not in schema:
        holding = (each for each in choices if path and (path[0] in properties_of(each) or "items" in each))
        return sample_of(next(holding, choices[0]), path, value)
    if path is None:
        return _plain_sample(schema)
    if path[0] is None:
        return [sample_of(_items(schema), path[1:], value)]
    inner = sample_of(properties_of(schema).get(path[0], {}), path[1:], value)
    sample = _required_part(schema) | {path[0]: inner}
    return {key: each for key, each in sample.items() if each is not ABSENT}


def _items(schema: JsonObject) -> JsonObject:
    return schema["items"] if isinstance(schema.get("items"), dict) else {}


def _required_part(schema: JsonObject) -> JsonObject:
    return {key: sample_of(properties_of(schema).get(key, {})) for key in required_of(schema)}


def _plain_sample(schema: JsonObject) -> Json:
    if "const" in schema:
        return schema["const"]
    if isinstance(schema.get("enum"), list) and schema["enum"]:
        return schema["enum"][0]
    kind = schema.get("type") or ("object" if "properties" in schema else "string")
    kind = str(kind[0] if isinstance(kind, list) else kind)
    if kind == "object":
        return _required_part(schema)
    if kind == "array":
        return [sample_of(_items(schema))] if schema.get("minItems") else []
    if kind in ("integer", "number"):
        return schema.get("minimum", schema.get("maximum", 1))
    if isinstance(pattern := schema.get("pattern"), str):
        return next(iter(texts_matching(pattern)), "x")
    length = schema.get("minLength")
    return _SAMPLES.get(kind, "x" * min(length, 200) if type(length) is int and length else "x")
