"""Checks a settings file against a JSON Schema, and words each mistake for a person."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from replaygate.errors import InputError
from replaygate.inspectors.tree import path_of
from replaygate.model.trace import JsonObject
from replaygate.policy.document import Node, Pointer

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPE_NAMES = {
    "array": "a list, such as [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping ({} for all the defaults)",
    "string": "text",
}


def schema_mistakes(root: Node, schema: JsonObject) -> list[tuple[Pointer, InputError]]:
    """Each mistake, with a pointer to the setting that it makes invalid."""
    data = root.plain()
    if jsonschema_rs.is_valid(schema, data, offline=True):
        return []
    # jsonschema says more about a mistake, but its import would double the start of a good run.
    import jsonschema
    import referencing

    validator = jsonschema.Draft202012Validator(schema, registry=referencing.Registry())
    return [
        (pointer, root.nearest(pointer).mistake(cause))
        for error in validator.iter_errors(data)
        for pointer, cause in _explain(error)
    ]


def suggestion(word: str, choices: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."


def _explain(error: "ValidationError") -> Iterator[tuple[Pointer, str]]:
    pointer = tuple(error.absolute_path)
    name = path_of(pointer)
    inside = f" in {name}" if name else ""
    schema: Any = error.schema
    value: Any = error.instance
    wanted: Any = error.validator_value
    if error.validator == "additionalProperties":
        known = list(schema["properties"])
        for key in value:
            if key not in known:
                yield (*pointer, key), f"unknown key `{key}`{inside}. {suggestion(key, known)}"
    elif error.validator == "required":
        for key in wanted:
            if key not in value:
                yield (*pointer, key), f"the key `{key}` is missing{inside}"
    else:
        yield pointer, f"{name or 'the file'} {_complaint(error, value, wanted)}"


def _complaint(error: "ValidationError", value: Any, wanted: Any) -> str:
    match error.validator:
        case "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            hint = "; put quotes around it" if kinds == ["string"] and isinstance(value, int | float) else ""
            empty = "is empty, and " if value is None else ""
            return f"{empty}must be {' or '.join(_TYPE_NAMES.get(kind, kind) for kind in kinds)}{hint}"
        case "enum":
            value = str(value).lower() if isinstance(value, bool) else value
            return f"cannot be `{value}`. {suggestion(str(value), list(map(str, wanted)))}"
        case "const" if value == str(wanted):
            return f"must be {wanted}, with no quotes"
        case "const":
            return f"must be {wanted}; this release of replaygate knows no other"
        case "minimum":
            return f"must be at least {wanted}"
        case "minItems" | "minLength":
            return "cannot be empty"
        case "pattern" if wanted == r"\S":
            return "cannot be empty"
        case "pattern" if wanted == "^[^*]*$":
            return f"cannot be `{value}`. Keys compare whole and take no wildcard, so list each one"
        case _:
            return f"is wrong: {error.message}"
