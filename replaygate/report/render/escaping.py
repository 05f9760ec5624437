"""Keeps trace text from acting on a terminal or a CI log."""

import json
import re

from replaygate.model.trace import Json

# Controls, line separators, the marks that reorder text, and halves of surrogate pairs.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub Actions obeys `##[` anywhere and `::` at the start of a line; Azure Pipelines obeys `##vso[`.
_LOG_COMMAND = re.compile(r"(?<=#)#(?=(?:vso)?\[)|^(\s*:):")
_as_json = json.JSONEncoder(check_circular=False).encode


def visible(text: str) -> str:
    """The text on one line, with every control character spelt out."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(line: str) -> str:
    """One whole line of output, safe for a terminal and for a CI log."""
    return _LOG_COMMAND.sub(lambda found: f"{found[1] or ''}\\{found[0][-1]}", visible(line))


def json_line(value: Json) -> str:
    """JSON that means the same, and is safe where `inert` text is."""
    text = _as_json(value).replace("\x7f", "\\u007f")
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")
