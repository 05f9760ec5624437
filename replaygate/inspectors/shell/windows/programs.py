"""The POSIX twins of cmd's built-in commands and of Windows' own programs. Their switches start with `/`."""

import posixpath
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import TypeAlias

from msgspec import Struct

from replaygate.inspectors.shell.windows.paths import posix_path

_SWITCHES = re.compile(r"(?i)(?:/-?[a-z?]{1,2}(?::[^/]*+)?)++|/[a-z]++(?:[:+].*+)?")


class Line(Struct):
    switches: set[str]
    """In lower case, without the slash and the value."""
    operands: list[str]
    words: Sequence[str]

    @property
    def paths(self) -> list[str]:
        return [posix_path(operand) for operand in self.operands if operand.lower() != "nul"]


_Twins: TypeAlias = Callable[[Line], list[list[str]]]


def twins(table: dict[str, _Twins], program: str, words: Sequence[str]) -> list[list[str]]:
    line = _split(words)
    return [] if "?" in line.switches else table[program](line)


def _split(words: Sequence[str]) -> Line:
    line = Line(set(), [], words)
    for word in words:
        if _SWITCHES.fullmatch(word):
            line.switches.update(re.findall(r"/([a-z?]++)", word.lower()))
        elif word:
            line.operands.append(word)
    return line


def _on(*program: str) -> _Twins:
    return lambda line: [[*program, "--", *line.paths]] if line.paths else []


def _remove(line: Line) -> list[list[str]]:
    return _on("rm", *["-r"] * ("s" in line.switches), *["-f"] * bool(line.switches & {"f", "q"}))(line)


def _copy(line: Line) -> list[list[str]]:
    paths = [part for path in line.paths for part in path.split("+") if part]
    deep = ["-r"] * bool(line.switches & {"s", "e"})
    return [["cp", *deep, "--", *paths, *["."] * (len(line.operands) == 1)]] if paths else []


def _rename(line: Line) -> list[list[str]]:
    if len(paths := line.paths) != 2:
        return []
    return [["mv", "--", paths[0], posixpath.join(posixpath.dirname(paths[0]), paths[1])]]


def _enter(line: Line) -> list[list[str]]:
    return [["cd", "--", posix_path(" ".join(line.operands))]] if line.operands else []


def _robocopy(line: Line) -> list[list[str]]:
    named = _split(list(takewhile(lambda word: word.lower() not in ("/xd", "/xf"), line.words))).paths
    if len(named) < 2 or "l" in line.switches:
        return []
    source, target, *files = named
    options = ["-r"] * bool(line.switches & {"s", "e", "mir"})
    options += ["--delete"] * bool(line.switches & {"mir", "purge"})
    options += ["--remove-source-files"] * bool(line.switches & {"mov", "move"})
    return [["rsync", *options, "--", *(f"{source}/{file}" for file in files or [""]), f"{target}/"]]


def _search(line: Line) -> list[list[str]]:
    has_pattern = any(word.lower().startswith(("/c:", "/g:")) for word in line.words)
    return _on("grep", "-e", "")(Line(set(), line.operands[not has_pattern :], ()))


def _certutil(line: Line) -> list[list[str]]:
    verbs = line.switches | {word[1:].lower() for word in line.operands if word.startswith("-")}
    operands = [word for word in line.operands if not word.startswith("-")]
    if "urlcache" in verbs and operands and "://" in operands[0]:
        return [["curl", "-o", posix_path([*operands, "."][1]), "--", operands[0]]]
    paths = list(map(posix_path, operands))
    if verbs & {"encode", "decode", "encodehex", "decodehex"}:
        return [["cp", "--", *paths[:2]]]
    return [["cat", "--", *paths[:1]]]


def _bitsadmin(line: Line) -> list[list[str]]:
    urls = [word for word in line.operands if "://" in word]
    option = "-T" if "upload" in line.switches else "-o"
    return [["curl", option, line.paths[-1], "--", *urls]] if urls else []


def _permissions(program: str, switch: str) -> _Twins:
    def twin(line: Line) -> list[list[str]]:
        changes = program == "chown" or line.switches - {"t", "c", "l", "q", "verify", "save", "findsid"}
        words = [program, *["-R"] * (switch in line.switches), "user"] if changes else ["ls"]
        return [[*words, "--", *line.paths[:1]]]

    return twin


def _format(line: Line) -> list[list[str]]:
    return [["mkfs", *line.paths]] if any(re.fullmatch(r"[A-Z]:/", path) for path in line.paths) else []


def _nothing(line: Line) -> list[list[str]]:
    return []


BUILTINS: dict[str, _Twins] = {
    **dict.fromkeys(("rd", "rmdir", "del", "erase"), _remove),
    **dict.fromkeys(("md", "mkdir"), _on("mkdir")),
    **dict.fromkeys(("ren", "rename"), _rename),
    **dict.fromkeys(("cd", "chdir", "pushd"), _enter),
    "popd": lambda line: [["popd"]],
    "copy": _copy,
    "move": _on("mv"),
    "mklink": lambda line: [["ln", "--", *reversed(line.paths)]],
    "dir": _on("ls"),
    **dict.fromkeys(("type", "more", "sort"), _on("cat")),
    "find": _search,
    **dict.fromkeys("echo set setlocal endlocal title cls color pause exit goto shift ver".split(), _nothing),
}
"""What only cmd runs by these names."""

PROGRAMS: dict[str, _Twins] = {
    "robocopy": _robocopy,
    "xcopy": _copy,
    "findstr": _search,
    "certutil": _certutil,
    "bitsadmin": _bitsadmin,
    "icacls": _permissions("chmod", "t"),
    "takeown": _permissions("chown", "r"),
    "attrib": _on("ls"),
    "format": _format,
    **dict.fromkeys(("where", "setx", "taskkill", "tasklist"), _nothing),
}

CASELESS = frozenset("reg sc net vssadmin wbadmin bcdedit wmic cipher schtasks shutdown diskpart".split())
"""Programs that take their words in any case."""
