"""Spells a Windows path as the checks expect it: with `/`, and with `~` for a profile folder."""

import posixpath
import re

from replaygate.inspectors.patterns import lazy

# As Windows, Git Bash, WSL and Cygwin name a drive.
_MOUNTED = r"/(?:mnt|cygdrive)/([a-z])(?=/|$)|/([c-h])(?=/)"
_DRIVE = lazy(rf"(?i)(?://[?.]/)?([a-z]):(?=/|\*|$)|{_MOUNTED}")
_PROVIDER = lazy(r"(?i)^(?:microsoft\.powershell\.core/)?filesystem::")
_PROFILE = lazy(
    r"(?i)/users/[^/*?]++(?![^/])(?:/onedrive(?: - [^/]++)?(?=/(?:desktop|documents|pictures)\b))?"
)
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
    root = ""
    if drive := _DRIVE.match(path):
        root = f"{(drive[1] or drive[2] or drive[3]).upper()}:"
        path = posixpath.normpath("/" + path[drive.end() :].lstrip("/"))
    profile = _PROFILE.match(path)
    return "~" + path[profile.end() :] if profile else root + path


def folded(path: str) -> str:
    """One text for all the spellings of a path, since Windows ignores case."""
    return posix_path(path).lower()
