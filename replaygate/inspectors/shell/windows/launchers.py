"""Finds what `powershell`, `pwsh`, `cmd` and `wsl` would run, from their own options."""

import base64
import re
import shlex
from collections.abc import Callable, Sequence

from msgspec import Struct

from replaygate.inspectors.shell.options import names
from replaygate.inspectors.shell.windows.arguments import command_line
from replaygate.inspectors.shell.windows.marks import Language


class Start(Struct):
    language: Language
    code: str | None = None
    """None if it reads its code from standard input."""
    files: Sequence[str] = ()
    """A script, and its arguments."""
    folder: str = ""
    unknown: str | None = None
    """Why its code cannot be read."""


# Any start of a name will do, from the length given here.
_POWERSHELL_OPTIONS = {
    "command": "c",
    "commandwithargs": "commandw cwa",
    "encodedcommand": "e ec",
    "file": "f",
    "workingdirectory": "wo wd",
    "help": "h ?",
    "version": "v",
    "executionpolicy": "ex ep",
    "windowstyle": "w",
    "inputformat": "inp if",
    "outputformat": "o of",
    "configurationname": "config",
    "configurationfile": "configurationf",
    "custompipename": "cus",
    "settingsfile": "settings",
    "psconsolefile": "psc",
    "encodedarguments": "encodeda ea",
}
_CMD_CODE = re.compile(r"(?is)(?:/[a-z](?::\w++)?)*?//?[ckr](.*)")
_PROGRAM = re.compile(r"(?i)(?:[a-z]:|~)[\\/][^&|]*\.(?:exe|bat|cmd|com)")
_WSL_VALUED = names("-d --distribution --distribution-id -u --user --cd --shell-type")


def _option(word: str) -> str | None:
    """Empty for an option that takes no value, and None for a word that is no option."""
    if not (match := re.fullmatch(r"(?:--?|/)([a-z?]++)", word.lower())):
        return None
    for name, shortest in _POWERSHELL_OPTIONS.items():
        first, *others = shortest.split()
        if match[1] in others or (name.startswith(match[1]) and match[1].startswith(first)):
            return name
    return ""


def _powershell(words: Sequence[str]) -> Start:
    found, rest = Start("powershell"), iter(words)
    for word in rest:
        option = "" if word == "-" else _option(word)
        if option is None and word.lower().endswith(".ps1"):
            return Start("powershell", "", [word, *rest])
        if option is None or option == "command":
            code = " ".join(rest if option else [word, *rest])
            found.code = None if code == "-" else code
        elif option:
            value = next(rest, "")
            if option == "file" and value != "-":
                return Start("powershell", "", [value, *rest])
            if option == "help" or (option == "version" and not value):
                found.code = ""
            elif option == "workingdirectory":
                found.folder = value
            elif option == "encodedcommand":
                return _decoded(value, found.folder)
            elif option == "commandwithargs":
                return Start("powershell", value, folder=found.folder)
    return found


def _decoded(text: str, folder: str) -> Start:
    try:
        code = base64.b64decode("".join(text.split()), validate=True).decode("utf-16-le")
    except ValueError:
        return Start("powershell", "", unknown="PowerShell's encoded command cannot be decoded")
    return Start("powershell", code, folder=folder)


def _cmd(words: Sequence[str]) -> Start:
    """Git Bash needs `//c`, since it takes `/c` for a path."""
    for index, word in enumerate(words):
        if word == "/?":
            return Start("cmd", "")
        if match := _CMD_CODE.fullmatch(word):
            rest = [*filter(None, [match[1]]), *words[index + 1 :]]
            rest = [word[1:] if re.fullmatch(r"//\w", word) else word for word in rest]
            # cmd drops the quotes around its line, unless they hold the path of a program.
            bare = 0 if rest and _PROGRAM.fullmatch(rest[0]) else 1
            return Start("cmd", " ".join([*rest[:bare], command_line(rest[bare:])]))
    return Start("cmd")


def _wsl(words: Sequence[str]) -> Start:
    found, rest = Start("posix"), iter(words)
    for word in rest:
        if word in _WSL_VALUED or word == "~":
            value = word if word == "~" else next(rest, "")
            found.folder = value if word in ("--cd", "~") else found.folder
        elif word in ("-e", "--exec"):
            found.code = shlex.join(rest)
        elif word.startswith("-") and word not in ("--", "--system"):  # It manages WSL, and runs nothing.
            return Start("posix", "")
        elif word != "--system" and (command := [*([] if word == "--" else [word]), *rest]):
            found.code = command[0] if len(command) == 1 else command_line(command)
    return found


LAUNCHERS: dict[str, Callable[[Sequence[str]], Start]] = {
    **dict.fromkeys(("powershell", "pwsh", "pwsh-preview"), _powershell),
    "cmd": _cmd,
    "wsl": _wsl,
}
