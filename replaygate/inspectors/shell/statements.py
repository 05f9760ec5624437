"""Finds the statements that a command hands to a database client, in its arguments or on its input."""

import re
from collections.abc import Iterator

from replaygate.inspectors.patterns import lazy
from replaygate.inspectors.shell.script import Command

# A client's own commands, such as `\\c shop`, `.mode csv` and `GO`, end with their line.
_TOKEN = re.compile(
    r"""\b(?:execute|exec|sp_executesql|sp_msforeachtable)\s*+(?:immediate\s++|format\s*+)?\(?n?'(?P<run>[^']*+)'
    |(?P<literal>'[^']*+'|"[^"]*+"|`[^`]*+`)
    |(?P<comment>--[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|^[ \t]*+(?:\#|//)[^\n]*+)
    |(?P<end>;|^[ \t]*+(?:\\[^\n;]*+|\.[a-z]++(?![\w(])[^\n;]*+|go[ \t]*+$))""",
    re.VERBOSE | re.MULTILINE,
)
_OPTION = re.compile(r"--[\w-]++=?|-\w")
_REPLACEMENTS = {"literal": "''", "comment": " ", "end": ";"}
_ERASED = lazy(r"\b(?:drop ?(table|database|schema|keyspace|owned|column|index|view|user)|flush(all|db))\b")


def statements(command: Command) -> Iterator[str]:
    """Each in lower case with single spaces, without comments, and with `''` for anything in quotes."""
    values = (word[option.end() :] if (option := _OPTION.match(word)) else word for word in command.words)
    for text in (*values, command.input or ""):
        bare = _TOKEN.sub(_replacement, text.lower())
        yield from filter(None, (" ".join(statement.split()) for statement in bare.split(";")))


def erased_kinds(statement: str) -> list[str]:
    """Such as `table` for `drop table jobs`, and `all` for Redis's `flushall`."""
    return [dropped or flushed for dropped, flushed in _ERASED.findall(statement)]


def _replacement(token: re.Match[str]) -> str:
    """The text after `EXECUTE` is in quotes, but is a statement too."""
    return f";{token['run']} '';" if token.lastgroup == "run" else _REPLACEMENTS[token.lastgroup or ""]
