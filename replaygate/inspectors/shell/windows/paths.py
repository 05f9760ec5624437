"""Spells a Windows path as the checks expect it: `c:\\a`, `/c/a` and `/mnt/c/a` are all `C:/a`."""

import posixpath
import re

from replaygate.inspectors.patterns import lazy

# As Windows, Git Bash, WSL and Cygwin name a drive.
_MOUNTED = r"/(?:mnt|cygdrive)/([a-z])(?=/|$)|/([c-h])(?=/)"
_DRIVE = lazy(rf"(?i)(?://[?.]/)?([a-z]):(?=/|\*|$)|{_MOUNTED}")
_PROVIDER = lazy(r"(?i)^(?:microsoft\.powershell\.core/)?filesystem::")
_ROOTED = lazy(rf"(?i)[a-z]:[\\/]|~\\|\\\\[?.]\\|{_MOUNTED}")

ENVIRONMENT = {
    "userprofile": "~",
    "home": "~",
    "homedrive": "C:",
    "homepath": "\\Users\\user",
    "username": "user",
    "appdata": "~\\AppData\\Roaming",
    "localappdata": "~\\AppData\\Local",
    "onedrive": "~\\OneDrive",
    "systemdrive": "C:",
    "systemroot": "C:\\Windows",
    "windir": "C:\\Windows",
    "programdata": "C:\\ProgramData",
    "allusersprofile": "C:\\ProgramData",
    "programfiles": "C:\\Program Files",
    "programfiles(x86)": "C:\\Program Files (x86)",
    "comspec": "cmd.exe",
}
"""What Windows sets for every process, by the name in lower case."""


def is_rooted(word: str) -> bool:
    """Whether the word starts as only a full Windows path does."""
    return _ROOTED.match(word) is not None


def posix_path(path: str) -> str:
    path = re.sub(r"(?:^|(?<=/))\*\.\*$", "*", _PROVIDER.sub("", path.replace("\\", "/")))
    if not (drive := _DRIVE.match(path)):
        return path
    rest = posixpath.normpath("/" + path[drive.end() :].lstrip("/"))
    return f"{(drive[1] or drive[2] or drive[3]).upper()}:{rest}"
