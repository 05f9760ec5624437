"""`commands.windows`, for review. No language is stricter than another, so only an example can tell."""

from collections.abc import Iterator, Sequence

from replaygate.checks.windows import windows_for
from replaygate.policy.sections import CommandsOptions, WindowsOptions

_NAMES = {
    "posix": "bash",
    "powershell": "PowerShell",
    "cmd": "cmd",
    "guess": "the language that it looks like",
}
# Each runs a command in a way that only its own language shows.
_HIDING = {
    "posix": ["echo `{}` done"],
    "powershell": ["Invoke-Expression '{}'", "Write-Output ({})"],
    "cmd": ["call {}"],
}
_HIDING["guess"] = [form for forms in _HIDING.values() for form in forms]
# Each is harmless in its own language, and cannot be judged in another.
_HARMLESS = {
    "posix": ["if true; then {}; fi"],
    "powershell": ["if ($env:CI) {{ {} }}"],
    "cmd": ["if exist . ({})"],
}
_HARMLESS["guess"] = [form for forms in _HARMLESS.values() for form in forms]


def listed_tools(*sections: CommandsOptions) -> list[str]:
    lists = (section.windows or WindowsOptions() for section in sections)
    return list(dict.fromkeys(glob for each in lists for glob in (*each.powershell, *each.cmd, *each.guess)))


def earlier_lists(section: CommandsOptions) -> list[Sequence[str]]:
    tools = section.windows or WindowsOptions()
    return [tools.powershell, [*tools.powershell, *tools.cmd], [*tools.powershell, *tools.cmd, *tools.guess]]


def losses(
    mine: CommandsOptions, theirs: CommandsOptions, tool: str, stopped: Sequence[str], ordinary: str
) -> Iterator[tuple[tuple[str, ...], str, list[str]]]:
    """Each kind of change in how the tool is read, what it may let through, and commands that may show it."""
    before, after = (windows_for(each, tool) for each in (mine, theirs))
    old, new = (each.language if each else "posix" for each in (before, after))
    if before and not after:
        yield (
            ("off",),
            "a command that PowerShell, cmd or WSL is started with",
            [f"wsl {each}" for each in stopped],
        )
    if after and not before:
        example = f"pwsh -c '{_HARMLESS['powershell'][0].format(ordinary)}'"
        yield ("on",), "PowerShell or cmd code that cannot be judged as bash", [example]
    if old != new:
        hidden = [form.format(each) for form in _HIDING[old] for each in stopped]
        harmless = [form.format(ordinary) for form in _HARMLESS[new]]
        yield (old, new), f"a command of {tool} that passes when read as {_NAMES[new]}", hidden + harmless
