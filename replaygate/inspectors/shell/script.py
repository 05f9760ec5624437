"""What is known about a command once it has been read."""

from msgspec import Struct

# Stands in a word for text that only running the command would give. It is an expansion itself, so it
# stays unknown when a nested shell reads the word again.
UNKNOWN = "${…}"

UNNAMED = "the name of a program depends on an expansion"

MAX_CHARACTERS = 4 * 1024 * 1024
MAX_WORDS = 50_000
MAX_DEPTH = 40


class Command(Struct, frozen=True):
    program: str
    """The base name, unquoted."""
    words: tuple[str, ...]
    """The arguments, unquoted, with UNKNOWN for each expansion that cannot be resolved."""
    needs_allowing: bool = True
    """False for builtins such as `cd`, and for wrappers that only run another listed command."""
    folder: str = ""
    """Where the call starts, or where an earlier `cd` went."""
    input: str | None = None
    """The text on its standard input, if the command itself gives it."""
    names_files: bool = True
    """False for a cmdlet or its like, which is followed by a POSIX command that names its files."""


class Script(Struct):
    commands: list[Command] = []
    files: list[str] = []
    targets: list[str] = []
    unknown_targets: list[str] = []
    piped_shells: list[str] = []
    unknown: list[str] = []
    """Why some program cannot be known. No reason quotes the command."""
    users: dict[str, list[int]] = {}
    """For each file, the indexes of the commands that name it or are redirected to it."""
    opened: list[tuple[str, str, int]] = []
    """Files apart from a known program's arguments, each with `r`, `w` or `rw`, and its command's index."""
    unnamed: list[tuple[int, Command]] = []
    """The commands whose program is UNKNOWN, each with the number of `commands` before it."""
    ignores_case: bool = False
    """Whether its files are on Windows."""

    def programs_using(self, file: str) -> list[str]:
        indexes = self.users[file]
        return sorted({self.commands[at].program if at < len(self.commands) else "" for at in indexes})
