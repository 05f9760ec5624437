"""Reads a shell command without running it: its programs, the files they name and the hosts they contact.

Text goes through `lexer` (quoting), `grammar` (structure, by tree-sitter), `expansion` (words) and
`reader`, which asks `wrappers`, `files` and `targets` about each program.
"""

from collections.abc import Sequence

from replaygate.inspectors.shell.patterns import CommandPattern
from replaygate.inspectors.shell.script import UNKNOWN, Command, Script

__all__ = ["UNKNOWN", "Command", "CommandPattern", "Script", "parse_command"]


def parse_command(command: str | Sequence[str], folder: str = "") -> Script:
    """Reads a command line, or an argv list that no shell sees. It starts in `folder`, if that is known."""
    from replaygate.inspectors.shell.reader import read

    return read(command, folder)
