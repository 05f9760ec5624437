"""What is left of a folder's listing after `Where-Object` or an `if`.

A test that only leaves some files out, such as `-ne`, keeps the whole listing.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.powershell.values import Value, concatenated

_BY_NAME = re.compile(r"(?i)-?[ci]?(?:eq|like|in|contains)")
_OTHERWISE = re.compile(r"(?i)-?(?:[ci]?(?:match|[lg][te])|startswith|endswith)")


def picked(tests: Iterable[str], operands: Iterable[Value]) -> list[str]:
    """The names that these operators or methods pick, with UNKNOWN for a few that have no one name."""
    tests = list(tests)
    if any(map(_BY_NAME.fullmatch, tests)):
        return [item for value in operands if not value.listed for item in value.items] or [UNKNOWN]
    return [UNKNOWN] if any(map(_OTHERWISE.fullmatch, tests)) else []


def narrowed(value: Value, names: Sequence[str]) -> Value:
    if not (names and value.listed):
        return value
    folders = Value([posixpath.dirname(item) or "." for item in value.items])
    items = concatenated([folders, Value(names)], "/").items
    return replace(value, items=items, listed=items)
