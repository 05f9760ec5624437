"""What a few commands are all but sure to print, such as `pwd`. `commands.expansions: likely` uses it."""

import re
from collections.abc import Sequence

from replaygate.inspectors.shell.options import names, split_git
from replaygate.inspectors.shell.script import Command

_EVERY_FILE = "*"
_ONE_PATH = re.compile(r"[\w~./][\w./-]*+")
# With no other word, these list all files, or all that have changed.
_LISTING_WORDS = {
    "ls": names("-1 -a -A -1a -1A -a1 -A1 ."),
    "diff": names("--name-only -z --cached --staged HEAD -- ."),
    "ls-files": names("-z -m --modified -o --others --exclude-standard -- ."),
}
_REPOSITORY = {"--show-toplevel": ".", "--git-dir": ".git", "--absolute-git-dir": ".git"}


def likely_output(pipeline: Sequence[Command]) -> tuple[str | None, int]:
    """The last command's output as a path or a glob, and how many of the commands go to make it."""
    for count, command in enumerate(reversed(pipeline), 1):
        if not _keeps_most_lines(command):
            return _output(command.program, command.words), count
    return None, 0


def _keeps_most_lines(command: Command) -> bool:
    return (command.program == "sort" and not command.words) or (
        command.program == "grep" and command.words[:1] in (("-v",), ("-vE",), ("-Ev",))
    )


def _output(program: str, words: Sequence[str]) -> str | None:
    if program == "pwd":
        return "."
    if program in ("realpath", "echo") and _ONE_PATH.fullmatch(" ".join(words)):
        return words[0]
    if program == "ls":
        return _EVERY_FILE if _LISTING_WORDS["ls"].issuperset(words) else None
    if program != "git":
        return None
    leading, subcommand, rest = split_git(words)
    if leading.has({"-C"}):
        return None
    if subcommand == "rev-parse":
        return _REPOSITORY.get(" ".join(rest))
    lists_files = subcommand == "ls-files" or (subcommand == "diff" and "--name-only" in rest)
    return _EVERY_FILE if lists_files and _LISTING_WORDS[subcommand].issuperset(rest) else None
