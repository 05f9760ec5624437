"""Says why JSON was refused. jiter gives only a message, and no other module reads its wording."""

import re
from typing import Literal, NamedTuple

FaultKind = Literal["too_deep", "duplicate_key", "cut_short", "not_utf8", "syntax"]

_MESSAGE_STARTS: dict[str, FaultKind] = {
    "recursion limit": "too_deep",
    "Detected duplicate key": "duplicate_key",
    "EOF": "cut_short",
    "invalid unicode": "not_utf8",
}


class JsonFault(NamedTuple):
    kind: FaultKind
    cause: str
    """jiter's own words, which may quote a key of the input."""
    line: int
    column: int


def json_fault(error: ValueError) -> JsonFault:
    """Reads the error that `parse_json` raised."""
    found = re.fullmatch(r"(?s)(.*) at line (\d+) column (\d+)", str(error))
    cause, line, column = found.groups() if found else (str(error), "1", "1")
    kinds = [kind for start, kind in _MESSAGE_STARTS.items() if cause.startswith(start)]
    return JsonFault(kinds[0] if kinds else "syntax", cause, max(int(line), 1), int(column))
