"""Tells the files that a command reads from those that it writes."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from replaygate.inspectors.shell.files import files, is_file, paths_in, split_files
from replaygate.inspectors.shell.manuals import (
    ANYTHING,
    COPIERS,
    CURL_WRITTEN,
    MANUALS,
    TARGET_FOLDER,
    WGET_WRITTEN,
    Mode,
)
from replaygate.inspectors.shell.options import Arguments, names, split_arguments, split_git
from replaygate.inspectors.shell.scope import Scope
from replaygate.inspectors.shell.script import UNKNOWN, Command, Script
from replaygate.inspectors.shell.targets import CURL_VALUED, WGET_VALUED
from replaygate.inspectors.shell.wrappers import launch


class Use(NamedTuple):
    file: str
    mode: str
    is_recursive: bool = False


_INLINE_CODE = names("-c -m -e --eval")
_TAR_VALUED = names("-f -C -T -X --file --directory --files-from --exclude-from --exclude")
_TAR_ADDS = names("-c -r -u -A --create --append --update --concatenate")
_MOST_NAMES = 32
_FIND_WRITTEN = names("-fprint -fprint0 -fprintf -fls")
# For each program, how the words start that make it use a file which no word spells out alone.
_UNLISTED_AFTER = {
    **{name: tuple(f"{each.read} {each.written}".split()) for name, each in MANUALS.items()},
    **dict.fromkeys([*COPIERS, "unzip", "tar", "dd", "curl", "wget"], ("",)),
    "git": ("-C", "--output", "clean", "--hard"),
    "find": tuple(_FIND_WRITTEN),
}
_UNLISTED_AFTER = {name: starts for name, starts in _UNLISTED_AFTER.items() if starts}


def file_uses(script: Script, commands: Iterable[Command]) -> Iterator[tuple[str, Use]]:
    """Each use of a file by one of `commands` or by a redirection, with the program that makes it."""
    for file, mode, index in script.opened:
        yield script.commands[index].program if index < len(script.commands) else "", Use(file, mode)
    for command in commands:
        scope = Scope({}, command.folder)
        for use in _uses(command.program, command.words) if command.names_files else ():
            if use.mode and is_file(use.file):
                yield command.program, use._replace(file=scope.resolved(use.file))


def with_piped_actions(commands: Sequence[Command]) -> list[Command]:
    """The commands, with `find … | xargs cat` also as `find … -exec cat {} ;`."""
    found = list(commands)
    for first, second in pairwise(commands):
        if first.program == "find" and second.program == "xargs" and (fed := launch("xargs", second.words)):
            found.append(replace(first, words=(*first.words, "-exec", *fed.argvs[0], ";")))
    return found


def may_use_unlisted(command: Command, matters: Callable[[str], bool]) -> bool:
    """Whether it may use a file that matters and that `Script.files` lacks, as `cp a b/` writes `b/a`."""
    if command.program == "find" and _FIND_WRITTEN.isdisjoint(command.words):
        return any(map(matters, map(Scope({}, command.folder).resolved, _found_by(command.words))))
    starts = _UNLISTED_AFTER.get(command.program)
    return starts is not None and any(word.startswith(starts) for word in command.words)


def without_options(command: Command, options: frozenset[str]) -> Command:
    """Drops these options and their values."""
    pairs = zip(("", *command.words), command.words, strict=False)
    kept = (word for before, word in pairs if before not in options and word.partition("=")[0] not in options)
    return replace(command, words=tuple(kept))


def _uses(program: str, words: Sequence[str]) -> Iterable[Use]:
    if program == "find":
        return _find(words)
    launched = launch(program, words)
    own = launched.own if launched else words
    if program in _SPECIAL:
        return _SPECIAL[program](own)
    if program not in MANUALS:
        return [Use(file, "rw") for file in files(program, own)]
    return _by_manual(program, own)


def _by_manual(name: str, words: Sequence[str]) -> Iterator[Use]:
    manual, program = MANUALS.get(name, ANYTHING), name.split()[0]
    target = names(TARGET_FOLDER if program in ("cp", "mv", "ln", "install") else "")
    read, written, text = names(manual.read), names(manual.written) | target, names(manual.text)
    arguments = split_files(name, words, read | written, text)
    for option, value in arguments.options:
        mode = "w" if option in written else "rw" if manual.operands == "rw" else manual.operands and "r"
        yield from (Use(path, mode) for path in paths_in(program, value or ""))
    if arguments.has(names(manual.lists)):
        return
    operands, folders = arguments.operands, arguments.values(target)
    modes: list[Mode] = [manual.operands] * len(operands)
    names_a_target = arguments.has(written) or (operands and manual.operands == "w")
    if manual.here and not (names_a_target or arguments.has(names(manual.keeps))):
        yield Use(".", manual.here)
    if arguments.has(names(manual.changes)):
        modes = ["rw"] * len(operands)
    elif arguments.has(names(manual.keeps)):
        modes = ["r" if "r" in manual.operands else ""] * len(operands)
    if (
        operands
        and manual.first is not None
        and not (manual.operands == "rw" and arguments.has(_INLINE_CODE))
    ):
        modes[0] = manual.first
    has_last = manual.last is not None and len(operands) > 1 and not folders
    if has_last:
        *operands, last = operands
        mirrors = program == "rsync" and any(option.startswith("--del") for option, _ in arguments.options)
        mirrors = mirrors and any(posixpath.basename(each) in ("", ".") for each in operands)
        yield from (Use(path, manual.last or "", mirrors) for path in paths_in(program, last))
        if len(operands) > 1 or posixpath.basename(last) in ("", ".", "..", "~"):
            folders = [last]
    is_recursive = manual.recursive == "*" or arguments.has(names(manual.recursive))
    for operand, mode in zip(operands, modes, strict=False):
        yield from (Use(path, mode, is_recursive) for path in paths_in(program, operand))
        for folder in folders[-1:] if program in COPIERS else ():
            yield Use(
                posixpath.join(folder, posixpath.basename(operand)), "w", is_recursive and operand[-1:] != "/"
            )


def _git(words: Sequence[str]) -> Iterator[Use]:
    leading, subcommand, rest = split_git(words)
    folder = posixpath.join("", *leading.values({"-C"}))
    named = [word for word in rest if not word.startswith((":!", ":^", ":(exclude"))]
    whole_tree = [Use(".", "w")] if subcommand == "reset" and "--hard" in rest else []
    for use in (*_by_manual(f"git {subcommand}", named), *whole_tree):
        yield use._replace(file=Scope({}, folder).resolved(use.file)) if use.file else use


def _download(program: str, valued: frozenset[str], written: frozenset[str]) -> "_Reader":
    def uses(words: Sequence[str]) -> Iterator[Use]:
        named = list(files(program, words))
        arguments = split_arguments(words, valued)
        outputs = arguments.values(written)
        if _saves_here(program, arguments):
            yield Use(".", "w")
        yield from (Use(path, "w") for path in outputs)
        for path in set(outputs).intersection(named):
            named.remove(path)
        yield from (Use(path, "r") for path in named)

    return uses


def _saves_here(program: str, arguments: Arguments) -> bool:
    """Whether a download goes to the working folder, under the name in its URL."""
    if program == "curl":
        return arguments.has({"-O", "--remote-name", "--remote-name-all"}) and not arguments.has(
            {"--output-dir"}
        )
    elsewhere = names("-O -P --output-document --directory-prefix --spider")
    return bool(arguments.operands) and not arguments.has(elsewhere)


def _dd(words: Sequence[str]) -> list[Use]:
    settings = (word.partition("=") for word in words)
    return [Use(value, {"if": "r", "of": "w"}.get(name, "")) for name, _, value in settings]


def _tar(words: Sequence[str]) -> Iterator[Use]:
    if words and not words[0].startswith("-"):  # In `tar cfz FILE`, the values follow all the letters.
        rest = iter(words[1:])
        options = [f"-{letter}" for letter in words[0]]
        paired = ([option, next(rest, "")] if option in _TAR_VALUED else [option] for option in options)
        words = [*(word for pair in paired for word in pair), *rest]
    arguments = split_arguments(words, _TAR_VALUED)
    adds = arguments.has(_TAR_ADDS)
    archive = "w" if adds or arguments.has({"--delete"}) else "r"
    yield from (Use(path, archive) for path in arguments.values({"-f", "--file"}))
    yield from (Use(path, "r") for path in arguments.values(names("-T -X --files-from --exclude-from")))
    folder = Scope({}, posixpath.join("", *arguments.values({"-C", "--directory"})))
    if adds:
        mode = "rw" if arguments.has({"--remove-files"}) else "r"
        yield from (Use(folder.resolved(path), mode, True) for path in arguments.operands)
    elif arguments.has({"-x", "--extract", "--get"}):
        mode = "r" if arguments.has({"-O", "--to-stdout"}) else "w"
        yield from (Use(folder.resolved(path), mode) for path in arguments.operands or ["."])


def _find(words: Sequence[str]) -> Iterator[Use]:
    """What it does to the files that it finds is done to the folders where it starts, and to each `-name`."""
    yield from (Use(path, "w") for option, path in pairwise(words) if option in _FIND_WRITTEN)
    modes = {"w"} if "-delete" in words else set()
    launched = launch("find", words)
    for program, *inner in filter(None, launched.argvs if launched else ()):
        uses = _uses(program, inner) if program != "find" else ()
        modes.update(use.mode for use in uses if use.file == UNKNOWN)
    yield from (Use(path, mode) for path in _found_by(words) for mode in sorted(modes))


def _found_by(words: Sequence[str]) -> list[str]:
    rest = [word for word in words if word not in ("-H", "-L", "-P")]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), rest)) or ["."]
    if "-prune" in words:
        return starts
    triples = zip(["", *words], words, words[1:], strict=False)
    wanted = [name for before, test, name in triples if test == "-name" and before not in ("!", "-not")]
    return starts + [posixpath.join(start, name) for start in starts for name in wanted[:_MOST_NAMES]]


def _zip(words: Sequence[str]) -> Iterator[Use]:
    return _by_manual("zip", list(takewhile(lambda word: word not in ("-x", "--exclude"), words)))


_Reader = Callable[[Sequence[str]], Iterable[Use]]
_SPECIAL: dict[str, _Reader] = {
    "curl": _download("curl", CURL_VALUED, CURL_WRITTEN),
    "wget": _download("wget", WGET_VALUED, WGET_WRITTEN),
    "dd": _dd,
    "git": _git,
    "tar": _tar,
    "zip": _zip,
}
