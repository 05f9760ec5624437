"""What is known at one point of a command: its variables, its folder and its standard input."""

import posixpath

from msgspec import Struct
from msgspec.structs import replace

from replaygate.inspectors.shell.quoting import unescape
from replaygate.inspectors.shell.script import UNKNOWN

INHERITED = {"HOME": "~", "IFS": " ", "PWD": ".", "SHELL": "/bin/sh"}
_MAX_VARIABLES = 100
_MAX_VALUE = 1024


class Input(Struct, frozen=True):
    """What a command finds on standard input."""

    text: str | None = None
    piped: bool = False
    downloaded: bool = False


class Scope(Struct):
    variables: dict[str, str]
    folder: str = ""
    input: Input = Input()
    iterations: int = 1
    """How many times this code is read because of the loops around it."""

    def copy(self) -> "Scope":
        return replace(self, variables=dict(self.variables))

    def assign(self, name: str, value: str) -> None:
        if len(self.variables) < _MAX_VARIABLES and len(value) < _MAX_VALUE:
            self.variables[name] = value
        else:
            self.variables.pop(name, None)

    def enter(self, folder: str) -> None:
        """An empty name is a folder that cannot be known."""
        self.folder = self.resolved(folder) if folder and len(self.folder) + len(folder) < _MAX_VALUE else ""

    def resolved(self, path: str) -> str:
        is_absolute = path.startswith(("/", "~", UNKNOWN)) or path[1:3] == ":/"
        return path if is_absolute else posixpath.join(self.folder, path)


def printed(argv: list[str], given: Input) -> str | None:
    """What the command writes, if that is known without running it."""
    if not argv or argv[0] not in ("cat", "tee", "echo", "printf"):
        return None
    match argv:
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return given.text
        case ["echo", "-e" | "-n", *words] | ["echo", *words]:
            return unescape(" ".join(words))
        case ["printf", "%s" | "%s\\n", *words]:
            return "\n".join(words)
        case ["printf", text]:
            return unescape(text)
    return None
