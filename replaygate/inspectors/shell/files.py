"""Finds the arguments that name files. Any operand may, unless the program is known to take text there."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile

from msgspec import Struct

from replaygate.inspectors.shell.options import Arguments, names, split_arguments, split_git
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.targets import CURL_DATA, CURL_FILES, CURL_VALUED, WGET_FILES, WGET_VALUED

_Names = frozenset[str]
_NONE: _Names = frozenset()
_NO_FILES = names("""echo printf export declare typeset local readonly unset set alias unalias read which type
    command whereis man help basename dirname tr expr seq sleep kill pkill pgrep killall exit return : true
    false yes logger printenv""")
_TEXT_OPTIONS = names("""--exclude --exclude-dir --ignore --ignore-dir --ignore-glob --ignore-pattern --hide
    --skip --message --title --body --description --comment --notes --subject --label --grep --regexp
    --pattern --format --pretty --filter --query --search --author --text""")


class _Syntax(Struct):
    text: str = ""
    """Options whose value is not a file."""
    files: str = ""
    """Options whose value is a file."""
    program: str | None = None
    """If set, the first operand is a pattern or a program, unless one of these options gives it."""


_GREP = _Syntax("-e -A -B -C -m -d --include --color", "-f --file", "-e --regexp -f --file")
_RIPGREP = _Syntax(
    "-e -A -B -C -m -g -t -T -r --glob --iglob --type --replace", "-f --file", "-e --regexp -f --files"
)
_SYNTAXES = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "git grep"), _GREP),
    **dict.fromkeys(("rg", "ag", "ack"), _RIPGREP),
    **dict.fromkeys(("sed", "gsed"), _Syntax("-e --expression", "-f --file", "-e --expression -f --file")),
    **dict.fromkeys(("awk", "gawk", "mawk"), _Syntax("-F -v", "-f --file", "-f --file")),
    **dict.fromkeys(("jq", "yq"), _Syntax("--indent", "-f --from-file", "-f --from-file")),
    **dict.fromkeys(("fd", "fdfind"), _Syntax("-e -E -t -d", program="")),
    **dict.fromkeys(("python", "python2", "python3"), _Syntax("-c -m")),
    **dict.fromkeys(("perl", "ruby", "node"), _Syntax("-e -E --eval")),
    **dict.fromkeys(("git commit", "git tag", "git merge", "git stash", "git notes"), _Syntax("-m", "-F")),
    **dict.fromkeys(("ls", "tree"), _Syntax("-I -P")),
    **dict.fromkeys(("ssh", "scp", "sftp"), _Syntax("-o", "-i -F")),
    "git log": _Syntax("-S -G"),
    "git clean": _Syntax("-e"),
    "diff": _Syntax("-x -I"),
    "gh": _Syntax("-t -b -m -q", "-F"),
    "tar": _Syntax("", "-f -T -C"),
}
_PLAIN = _Syntax()
_FIND_PATTERNS = names("-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -printf")
# How the value of a data option names a file, where that is not `@FILE`.
_CURL_UPLOADS = {**dict.fromkeys(("-F", "--form"), "[^=]*=[@<]([^;]+)"), "--data-urlencode": r"\w*@(.+)"}
_PREFIX = re.compile(r"(?:[\w.-]++=@?|@|file://)")
# These take `HOST:PATH`, `REVISION:PATH` or `SOURCE:DESTINATION`.
_WITH_COLONS = names("git scp rsync docker podman kubectl")


def files(program: str, words: Sequence[str]) -> list[str]:
    found: list[str] = []
    if words and program not in _NO_FILES:
        for word in _SPECIAL[program](words) if program in _SPECIAL else _named(program, words):
            found += paths_in(program, word)
    return found


def paths_in(program: str, word: str) -> list[str]:
    path = word[match.end() :] if (match := _PREFIX.match(word)) else word
    if "://" in path or "\n" in path:
        return []
    return path.split(":") if program in _WITH_COLONS else [path]


def is_file(path: str) -> bool:
    return path not in ("", "-", UNKNOWN) and not path.startswith("/dev/fd/")


def split_files(
    program: str, words: Sequence[str], valued: _Names = _NONE, text: _Names = _NONE
) -> Arguments:
    """The arguments, less those that are text. `valued` and `text` are further options with a value."""
    text, valued, giving = _options(program if program in _SYNTAXES else "", valued, text)
    arguments = split_arguments(words, valued)
    if giving is not None and not arguments.has(giving):
        del arguments.operands[:1]
    if arguments.options:
        arguments.options = [(name, None if name in text else value) for name, value in arguments.options]
    return arguments


@cache  # Its arguments come from tables, never from a command.
def _options(program: str, valued: _Names, text: _Names) -> tuple[_Names, _Names, _Names | None]:
    """The options whose value is text, all those with a value, and those that give a pattern or program."""
    syntax = _SYNTAXES.get(program, _PLAIN)
    text = _TEXT_OPTIONS | names(syntax.text) | text
    return (
        text,
        text | names(syntax.files) | valued,
        None if syntax.program is None else names(syntax.program),
    )


def _named(program: str, words: Sequence[str]) -> list[str]:
    arguments = split_files(program, words)
    if not arguments.options:
        return arguments.operands
    return [value for _, value in arguments.options if value] + arguments.operands


def _git(words: Sequence[str]) -> list[str]:
    leading, subcommand, rest = split_git(words)
    named = [] if subcommand == "check-ignore" else _named(f"git {subcommand}", rest)
    included = [word for word in named if not word.startswith((":!", ":^", ":(exclude"))]
    return leading.values({"-C", "--git-dir", "--work-tree"}) + included


def _curl(words: Sequence[str]) -> Iterator[str]:
    arguments = split_arguments(words, CURL_VALUED)
    yield from arguments.values(CURL_FILES)
    yield from (url for url in arguments.operands if url.startswith("file://"))
    for name, value in arguments.options:
        if name in CURL_DATA and value and (match := re.match(_CURL_UPLOADS.get(name, "@(.+)"), value)):
            yield match[1]


def _find(words: Sequence[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in _FIND_PATTERNS and not word.startswith("-")]


def _zip(words: Sequence[str]) -> list[str]:
    return _named("zip", list(takewhile(lambda word: word not in ("-x", "--exclude"), words)))


_SPECIAL: dict[str, Callable[[Sequence[str]], Iterable[str]]] = {
    "curl": _curl,
    "find": _find,
    "git": _git,
    "wget": lambda words: split_arguments(words, WGET_VALUED).values(WGET_FILES),
    "zip": _zip,
}
