"""Reads a shell command without running it: its programs, the files they name and the hosts they contact.

Text goes through `lexer` (quoting), `grammar` (structure, by tree-sitter), `expansion` (words) and
`reader`, which asks `wrappers`, `files` and `targets` about each program. `windows` adds PowerShell and cmd.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from replaygate.inspectors.shell.patterns import CommandPattern
from replaygate.inspectors.shell.script import UNKNOWN, Command, Script
from replaygate.inspectors.shell.windows.marks import Windows, signs

if TYPE_CHECKING:
    from replaygate.inspectors.shell.reader import Reader

__all__ = ["UNKNOWN", "Command", "CommandPattern", "Script", "Windows", "parse_command"]


def parse_command(
    command: str | Sequence[str], folder: str = "", windows: Windows | None = None, *, likely: bool = False
) -> Script:
    """Reads a command line, or an argv list that no shell sees. It starts in `folder`, if that is known."""
    if windows and (
        windows.language in ("powershell", "cmd")
        or signs(f"{command if isinstance(command, str) else ' '.join(command)}\n{folder}")
    ):
        from replaygate.inspectors.shell.windows.reader import read

        return read(command, folder, windows, likely=likely)
    return _reader()(likely=likely).read(command, folder)


@cache
def _reader() -> "type[Reader]":
    """Imported late, for a quick start, and only once: an import statement for each command would show."""
    from replaygate.inspectors.shell.reader import Reader

    return Reader
