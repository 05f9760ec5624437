"""A fast path that skips the lexer and the grammar, for chains of bare words such as `git log | head`."""

import re

from replaygate.inspectors.shell.grammar import Step
from replaygate.inspectors.shell.options import names
from replaygate.inspectors.shell.quoting import Text

_MAX_LENGTH = 1000
_SIMPLE = r" *+[\w./~-][\w ./~:,@%+=*?-]*+"
_JOINER = re.compile(r"(&&|\|\|?|;)")
_CHAIN = re.compile(rf"{_SIMPLE}(?:{_JOINER.pattern}{_SIMPLE})*+", re.ASCII)
_RESERVED = names("case coproc do done elif else esac fi for function if select then time until while")


def plain_steps(text: str) -> list[Step] | None:
    """The steps that `lex` and `parse` would give, or None if the text needs them."""
    if len(text) > _MAX_LENGTH or not _CHAIN.fullmatch(text):
        return None
    pieces = [";", *_JOINER.split(text)]
    steps = []
    for joiner, command in zip(pieces[::2], pieces[1::2], strict=True):
        words = command.split()
        if words[0] in _RESERVED:
            return None
        steps.append(Step(joiner, "", [[Text(word, False)] for word in words]))
    return steps
