"""The .NET members that touch files or hosts, or that give a path."""

from collections.abc import Sequence

from replaygate.inspectors.shell.options import names
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.paths import ENVIRONMENT
from replaygate.inspectors.shell.windows.powershell.values import ANY, NOTHING, Value, concatenated

_FILE_TYPES = names("io.file io.directory microsoft.visualbasic.fileio.filesystem")
_SAME_TEXT = names("fullname path pspath providerpath tostring trim trimend item")
_DOWNLOADS = names("downloadstring downloaddata openread getstringasync getbytearrayasync getasync")
_UPLOADS = names("uploadstring uploaddata uploadvalues postasync putasync")
_FOLDERS = {
    "userprofile": "~",
    **dict.fromkeys(("desktop", "desktopdirectory"), "~/Desktop"),
    **dict.fromkeys(("mydocuments", "personal"), "~/Documents"),
    "mypictures": "~/Pictures",
    "mymusic": "~/Music",
    "myvideos": "~/Videos",
    "applicationdata": ENVIRONMENT["appdata"],
    "localapplicationdata": ENVIRONMENT["localappdata"],
    "windows": ENVIRONMENT["windir"],
}


def static_twin(kind: str, member: str, arguments: Sequence[Value]) -> list[str]:
    """The POSIX command that does what `[kind]::member(…)` does, if it touches a file."""
    first, second = [*arguments, NOTHING, NOTHING][:2]
    if member == "new" and kind in ("io.streamreader", "io.filestream"):
        return ["cat", "--", *first.paths]
    if kind == "io.compression.zipfile" and member == "createfromdirectory":
        return ["zip", "-r", "--", *second.paths, *first.paths]
    if kind not in _FILE_TYPES:
        return []
    if member.startswith("delete"):
        is_deep = member == "deletedirectory" or second.text not in ("", "False")
        return ["rm", *["-r"] * is_deep, "--", *first.paths]
    if member.startswith(("write", "append", "create", "openwrite")):
        return ["tee", "--", *first.paths]
    if member.startswith(("read", "open")):
        return ["cat", "--", *first.paths]
    if member.startswith(("copy", "move")):
        return [*(["cp", "-r"] if member[0] == "c" else ["mv"]), "--", *first.paths, *second.paths]
    return []


def static_value(kind: str, member: str, arguments: Sequence[Value]) -> Value:
    first = arguments[0] if arguments else NOTHING
    match kind, member:
        case "environment", "getfolderpath":
            return Value([_FOLDERS.get(first.text.lower(), UNKNOWN)])
        case "environment", "getenvironmentvariable":
            return Value([ENVIRONMENT.get(first.text.lower(), UNKNOWN)])
        case "environment+specialfolder", _:
            return Value([member])
        case "io.path", "combine" | "join":
            return concatenated(arguments, "/")
        case ("io.path", "getfullpath") | ("io.directoryinfo" | "io.fileinfo", "new"):
            return first
    return ANY


def twin(target: Value, member: str, arguments: Sequence[Value]) -> list[str]:
    """The same for a method of an object, whose type is not known."""
    first, second = [*arguments, NOTHING, NOTHING][:2]
    if member == "delete" and target.items:
        return ["rm", *["-r"] * (first.text == "True" or target.is_deep), "--", *target.paths]
    if member in ("opentext", "openread") and not arguments:
        return ["cat", "--", *target.paths]
    if member in ("downloadfile", "uploadfile") and second.items:
        return ["curl", "-o" if member[0] == "d" else "-T", *arguments[-1].paths[:1], "--", *first.items]
    return ["curl", "--", *first.items] if member in _DOWNLOADS | _UPLOADS else []


def value(target: Value, member: str) -> Value:
    if target.table is not None:
        return target.table.get(member, ANY)
    return target if member in _SAME_TEXT else ANY
