"""Tells code that a local program prints, as in `eval "$(ssh-agent -s)"`, from code that was downloaded."""

import posixpath
from collections.abc import Iterator, Sequence

from replaygate.inspectors.shell.interpreters import runs_input, script_of
from replaygate.inspectors.shell.options import names, split_arguments
from replaygate.inspectors.shell.scope import Scope
from replaygate.inspectors.shell.script import UNKNOWN, UNNAMED, Command, Script
from replaygate.inspectors.shell.targets import CURL_VALUED, DOWNLOADERS, WGET_VALUED
from replaygate.inspectors.shell.wrappers import SHELLS, STDIN_FILES, launch

# Decoded text is as little known as a download.
_DECODERS = names("base64 base32 basenc xxd openssl gunzip zcat gpg uudecode rev")
_FETCHING = {
    "gh": names("api gist release"),
    "aws": names("s3"),
    "gsutil": names("cat"),
    "gcloud": names("cat"),
}
_CODE_FOLLOWS = STDIN_FILES | names("-c -e -s --")
_WINDOWS_SCRIPTS = (".ps1", ".bat", ".cmd")
_SAVING = {"curl": (CURL_VALUED, "-o --output"), "wget": (WGET_VALUED, "-O --output-document")}


def without_local_code(script: Script) -> tuple[list[str], list[str]]:
    """The script's `piped_shells` and `unknown`, less what only runs a local program or its output."""
    piped, unknown = script.piped_shells, script.unknown
    if piped and not _fetches(script.commands):
        programs = [each.program for each in script.commands]
        unread = {
            each.program
            for before, each in zip(["", *programs], script.commands, strict=False)
            if (each.input is None or UNKNOWN in each.input) and before != "cat"
        }
        local = set(programs) - unread | {"source", "."}
        piped = [shell for shell in piped if shell not in local]
    if unknown and not _may_run_fetched(script):
        unknown = [reason for reason in unknown if reason != UNNAMED]
    return piped, unknown


def _fetches(commands: Sequence[Command]) -> bool:
    return any(
        each.program in DOWNLOADERS
        or each.program in _DECODERS
        or not _FETCHING.get(each.program, frozenset()).isdisjoint(each.words)
        for each in commands
    )


def _may_run_fetched(script: Script) -> bool:
    """Whether a command of which nothing is known, or which takes code, comes after a download."""
    bare = [before for before, command in script.unnamed if set(command.words) <= _CODE_FOLLOWS | {UNKNOWN}]
    return bool(bare) and _fetches(script.commands[: max(bare)])


def runners_of_saved(script: Script) -> Iterator[str]:
    """The programs that run a file which the same command has just downloaded, or pipes to a runner."""
    saved: set[str] = set()
    for index, command in enumerate(script.commands):
        if command.program in _SAVING:
            saved.update(_saved(command, index, script))
            readers = filter(runs_input, script.commands[index + 1 : index + 2])
            yield from (each.program for each in readers if each.input is None)
        elif saved and (file := _script(command)) and _placed(file, command) in saved:
            yield command.program
    if saved and script.ignores_case:
        saved = set(map(str.lower, saved))
        for file, mode, index in script.opened:
            name = posixpath.normpath(file).lower()
            if mode == "r" and name.endswith(_WINDOWS_SCRIPTS) and name in saved:
                yield from (command.program for command in script.commands[index : index + 1])


def _saved(command: Command, index: int, script: Script) -> list[str]:
    valued, naming = _SAVING[command.program]
    arguments = split_arguments(command.words, valued)
    files = arguments.values(names(naming))
    if arguments.has({"-O", "--remote-name"}) if command.program == "curl" else not files:
        files += [posixpath.basename(url.partition("?")[0]) for url in arguments.operands]
    redirected = [
        posixpath.normpath(file) for file, mode, user in script.opened if (mode, user) == ("w", index)
    ]
    return [_placed(file, command) for file in files if file not in STDIN_FILES] + redirected


def _script(command: Command) -> str | None:
    if command.program in SHELLS or command.program in ("source", "."):
        launched = launch(command.program, command.words)
        return launched.script if launched else None
    return command.program if command.program.endswith(".sh") else script_of(command.program, command.words)


def _placed(file: str, command: Command) -> str:
    return posixpath.normpath(Scope({}, command.folder).resolved(file))
