"""`commands.windows`: in which language the commands of a tool are read."""

import re

from replaygate.inspectors.shell import Windows
from replaygate.inspectors.toolnames import Tool, restricts
from replaygate.model.trace import Json
from replaygate.policy.sections import CommandsOptions

_CMDLET = re.compile(r"[A-Za-z]++-\w++")
_SHELL = re.compile(r"(?i)(?:.*[\\/])?(?:(powershell|pwsh)|cmd)(?:\.exe)?")


def windows_for(options: CommandsOptions, tool: Tool) -> Windows | None:
    if (tools := options.windows) is None:
        return None
    cmdlets = _cmdlets(options)
    if restricts(tools.powershell, tool):
        return Windows("powershell", cmdlets)
    if restricts(tools.cmd, tool):
        return Windows("cmd", cmdlets)
    return Windows("guess" if restricts(tools.guess, tool) else "posix", cmdlets)


def in_named_shell(windows: Windows, shell: Json) -> Windows:
    """A call's own `shell` argument makes a guess needless."""
    if windows.language == "guess" and type(shell) is str and (match := _SHELL.fullmatch(shell[-300:])):
        return Windows("powershell" if match[1] else "cmd", windows.cmdlets)
    return windows


def _cmdlets(options: CommandsOptions) -> dict[str, tuple[str, str]]:
    """How the entries spell each cmdlet and its parameters, so that other spellings match them."""
    forbidden = [entry for group in options.forbid.values() for entry in group.match]
    found: dict[str, tuple[str, str]] = {}
    for entry in (*options.deny, *(options.allow or ()), *forbidden):
        programs, _, rest = entry.partition(" ")
        for program in filter(_CMDLET.fullmatch, programs.split("|")):
            name, parameters = found.get(program.lower(), (program, ""))
            # A program such as `docker-compose` is no cmdlet, and its entries have no capital.
            if not name.islower():
                found[program.lower()] = name, " ".join([parameters, *re.findall(r"(?<![\w-])-(\w++)", rest)])
    return found
