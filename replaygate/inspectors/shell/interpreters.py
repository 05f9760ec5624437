"""Finds where Python and its kin get their program."""

import re
from collections.abc import Sequence
from itertools import pairwise

from replaygate.inspectors.shell.options import names, split_arguments
from replaygate.inspectors.shell.script import UNKNOWN, Command
from replaygate.inspectors.shell.wrappers import PIPE_FILE, STDIN_FILES

_INTERPRETER = re.compile(r"(python|perl|ruby|node|php)[\d.]*")
# For each, the options that give the program, and the other options that take a value.
_OPTIONS = {
    "python": ("-c -m", "-W -X"),
    "perl": ("-e -E", "-I -M"),
    "ruby": ("-e", "-I -r"),
    "node": ("-e -p --eval --print", "-r --require"),
    "php": ("-r -R -f", "-d"),
}
_OTHER_INTERPRETERS = names("bun deno tsx ts-node Rscript lua")
_GIVING_CODE = names("-e -p --eval --print eval")


def runs_download(program: str, words: Sequence[str], *, on_input: bool, in_words: bool) -> bool:
    """Whether an interpreter takes a download, on its input or in its arguments, as its program."""
    if not (on_input or in_words) or not (match := _INTERPRETER.fullmatch(program)):
        return False
    giving, valued = map(names, _OPTIONS[match[1]])
    arguments = split_arguments(words, giving | valued, in_order=True)
    if arguments.has(giving):
        return in_words and UNKNOWN in arguments.values(giving)
    source = "-" if "--" in words[:1] or not arguments.operands else arguments.operands[0]
    return (on_input and source in STDIN_FILES) or (in_words and source == PIPE_FILE)


def script_of(program: str, words: Sequence[str]) -> str | None:
    """The file that an interpreter takes its program from; `-` is standard input."""
    if not (match := _INTERPRETER.fullmatch(program)):
        return None
    giving, valued = map(names, _OPTIONS[match[1]])
    arguments = split_arguments(words, giving | valued, in_order=True)
    return None if arguments.has(giving) else next(iter(arguments.operands), "-")


def runs_input(command: Command) -> bool:
    """Whether it is a runner that takes a program from standard input, as `uv run -` does."""
    return (
        command.program in ("uv", "bun", "deno")
        and command.words[:1] == ("run",)
        and command.words[-1] == "-"
    )


def inline_code(command: Command) -> list[str]:
    """The program that an interpreter is given in its arguments or on its input."""
    program, words = "python" if command.program in ("py", UNKNOWN) else command.program, command.words
    if command.input and runs_input(command):
        return [command.input]
    if program in _OTHER_INTERPRETERS:
        return [code for option, code in pairwise(words) if option in _GIVING_CODE]
    if not (match := _INTERPRETER.fullmatch(program)):
        return []
    if command.input and script_of(program, words) in STDIN_FILES:
        return [command.input]
    giving, valued = map(names, _OPTIONS[match[1]])
    return split_arguments(words, giving | valued, in_order=True).values(giving - {"-m", "-f"})
