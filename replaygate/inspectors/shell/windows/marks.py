"""Tells in one pass whether a command has anything of Windows in it, so that other commands cost no more."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct

from replaygate.inspectors.patternset import matcher

Language: TypeAlias = Literal["posix", "powershell", "cmd"]


class Windows(Struct, frozen=True):
    """How to read the commands of one tool, under a policy that asks for PowerShell and cmd to be parsed."""

    language: Language | Literal["guess"]
    cmdlets: Mapping[str, tuple[str, str]]
    """By its name in lower case, how the policy spells a cmdlet and its parameters."""


VERBS = """add clear compare compress convert convertfrom convertto copy disable dismount drop enable expand
    export find foreach format get import initialize install invoke join measure mount move new out pop
    publish push read register remove rename reset resolve restart select send set sort split start stop tee
    test uninstall unregister update wait where write""".split()

_START = r"(?im)(?:^|[;|&({=])[ \t@]*"
_SIGNS: list[tuple[Language, str]] = [
    ("cmd", rf"{_START}(?:rd|rmdir|del|erase|copy|move|dir|cd)\b[^\n;|&]*/[adfqsy](?:[ /]|$)"),
    ("cmd", rf"{_START}(?:if +(?:not +)?exist |for +(?:/[dflr] |%)|call |start +[\"/])"),
    ("cmd", r"(?i)> ?nul\b|(?:^| )/s /q\b"),
    ("cmd", r"(?i)%(?:userprofile|homepath|homedrive|(?:local)?appdata|systemdrive|systemroot|windir)%"),
    ("powershell", rf"{_START}(?:{'|'.join(VERBS)})-[a-z]\w+(?:[\s;|)]|$)"),
    ("powershell", rf"{_START}(?:iex|irm|iwr|gci|gc|ri|sls|del|rd|erase|copy|move|saps)(?:[ (]|$)"),
    ("powershell", rf"{_START}type +\S*[.\\]"),
    ("powershell", r"(?i)\$\{?env:\w|\]::\w| -recurse\b|\bhk(?:lm|cu|cr|ey_\w+):?\\"),
    ("powershell", r"""(?m)(?:^|[;{])[ \t]*(?:\$\w+ +\+?= |& *[$"'.(]|<#)|@['"]\r?$"""),
    ("powershell", r"(?i)\b(?:if|while|for|foreach|switch(?: -\w+)?) *\(!?\$\w"),
    ("powershell", r"""(?i)(?:^|[\s"'=])(?:[a-z]:|\.\.?|~|\$home|\.\w{2,})\\"""),
    # PowerShell ends a string at `\"`, so cmd is given a lone backslash, which is the drive's root.
    ("powershell", r"""(?i)\bcmd(?:\.exe)? [^\n]*/c +"(?:rd|rmdir|del|erase) [^"\n]* \\["]"""),
    # These need the Windows reader, but say nothing of the language.
    ("posix", r"(?i)\b(?:powershell|pwsh|wsl|robocopy|xcopy|findstr|certutil|bitsadmin|icacls|takeown)\b"),
    ("posix", r"(?i)\bcmd(?:\.exe)?\W* /|\| *cmd\b|^cmd\b|\.(?:exe|cmd|bat)\b|\$\{?(?:userprofile|appdata)"),
    ("posix", r"""(?i)(?:^|[\s"'=])(?:[a-z]:/|/(?:mnt|cygdrive)/[a-z]\b|/[c-h]/|format [a-z]:)"""),
]


@cache
def _matcher() -> Callable[[bytes], list[int]]:
    return matcher(pattern for _, pattern in _SIGNS)


def signs(text: str) -> set[Language]:
    """The languages of which the text shows a sign. With none, it can be read as if there were no Windows."""
    return {_SIGNS[index][0] for index in _matcher()(text.encode(errors="replace"))}
