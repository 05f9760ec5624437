"""Strict JSON: no repeated keys, bounded depth, and no lone surrogates in the result."""

import json
import re
from typing import Any

from jiter import from_json

from replaygate.errors import UndecidableError
from replaygate.inspectors.bom import BOM
from replaygate.inspectors.jsonfaults import json_fault

MAX_DEPTH = 200
JSON_STARTS = frozenset('{[" \t\r\n' + BOM)
"""`embedded_json` finds nothing in a text that starts with any other character."""

# Escaped backslashes and whole pairs are matched too, so that the scan steps over them.
_ESCAPES = re.compile(
    rb"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
_OPENS_CONTAINER = re.compile(BOM + r'?[ \t\r\n]*(?:"[ \t\r\n]*(?:\\[nrt] *)*)?[\[{]')
_OPENS_OBJECT = re.compile(r'[\s\[]*+\{\s*+["/]')
# Strings are matched too, so that the scan steps over them.
_SYNTAX_ERRORS = re.compile(
    r"""(?xs)
      (?P<string>"(?:[^"\\]++|\\.)*+(?:"|\\?\Z))
    | (?P<cut>:\s*+(?:"(?:[^"\\]++|\\.)*+\\?|[\w.+-]*+)\Z)
    | (?P<next>\}\s*+(?=\{))
    | //[^\n]*+ | /\*.*?(?:\*/|\Z) | ,(?=\s*+[\]}])
    """
)
_CONTROLS = {code: f"\\u{code:04x}" for code in range(0x20)}
_BETWEEN_VALUES = "\0"

as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
"""For people to read. `json.dumps` with options would build an encoder for each value."""


def parse_json(data: bytes, *, partial: bool = False) -> Any:
    """Raises ValueError, whose text may quote a key of the input. `json_fault` reads it."""
    try:
        return from_json(data, catch_duplicate_keys=True, cache_mode="keys", partial_mode=partial)
    except ValueError:
        # JavaScript loggers cut emoji in half, and jiter rejects the half that is left.
        repaired = _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
        if repaired == data:
            raise
        return from_json(repaired, catch_duplicate_keys=True, cache_mode="keys", partial_mode=partial)


def embedded_json(text: str, *, partial: bool = False) -> Any:
    """The object or array that a string holds, even if encoded twice; None for any other text.

    With `partial`, JSON that is cut short or has a small error gives what a lenient reader would get.
    Raises UndecidableError for JSON that has no single reading, or is too deep to open.
    """
    if not _OPENS_CONTAINER.match(text):
        return None
    text = text.removeprefix(BOM)
    value = _parsed(text, partial=False)
    if value is None and partial:
        value = (_OPENS_OBJECT.match(text) and _parsed_leniently(text)) or _parsed(text)
    return embedded_json(value, partial=partial) if isinstance(value, str) else value


def embedded_json_or_none(text: str, *, partial: bool = False) -> Any:
    """For callers that read a string as plain text when its JSON cannot be opened."""
    try:
        return embedded_json(text, partial=partial)
    except UndecidableError:
        return None


def _parsed(text: str, *, partial: bool = True) -> Any:
    try:
        return parse_json(text.encode(), partial=partial)
    except ValueError as error:
        kind = json_fault(error).kind
        if kind == "too_deep":
            raise UndecidableError(f"JSON in a string is nested deeper than {MAX_DEPTH} levels") from None
        if kind == "duplicate_key":
            raise UndecidableError("JSON in a string repeats a key") from None
        return None


def _parsed_leniently(text: str) -> Any:
    """Reads past comments, trailing commas and raw line breaks. A cut value is null; JSON Lines, a list."""
    values = list(map(_parsed, _SYNTAX_ERRORS.sub(_repaired, text).split(_BETWEEN_VALUES)))
    return values if any(values[1:]) else values[0]


def _repaired(found: re.Match[str]) -> str:
    if found["string"]:
        return found[0].translate(_CONTROLS)
    return ":null" if found["cut"] else f"}}{_BETWEEN_VALUES}" if found["next"] else ""


def as_text(value: Any) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else as_json(value)
