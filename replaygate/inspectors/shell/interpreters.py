"""Finds where Python and its kin get their program. The program itself is not read."""

import re
from collections.abc import Sequence

from replaygate.inspectors.shell.options import names, split_arguments
from replaygate.inspectors.shell.script import UNKNOWN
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
