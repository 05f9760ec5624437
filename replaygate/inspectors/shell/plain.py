"""A fast path for most commands: chains of simple commands and `for` loops, read without the grammar.

It takes a run of bare words in one match, and leaves other words and redirections to the lexer.
"""

import re

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.grammar import MAX_STATEMENT_TOKENS, Step
from replaygate.inspectors.shell.lexer import KEYWORDS, REDIRECT, Heredoc, Lexer, bare_text
from replaygate.inspectors.shell.quoting import Text

_MAX_LENGTH = MAX_STATEMENT_TOKENS // 2
_WORD_END = r"(?=[ \n|;]|&&|\Z)"
_BARE_WORDS = rf"((?: *+[\w./~:,@%+=*?\[\]{{}}!^-]++{_WORD_END})*+)"
_JOINER = r"(&&|\|\||\|(?!&)|;(?![;&])|\n|\Z)"
_PIECE = re.compile(rf"{_BARE_WORDS} *+(?:{_JOINER}|'([^']*+)'{_WORD_END}|{REDIRECT.pattern})?")
_DO = re.compile(r"[ \n]*+do[ \n]")
_NO_PROGRAMS = KEYWORDS | {"time", "coproc", "[["}
_SEPARATORS = (";", "\n", "")


class _NotPlainError(Exception):
    """The text needs the grammar."""


def plain_steps(text: str, depth: int) -> list[Step] | None:
    """The steps that `lex` and `parse` would give, or None if the text needs them."""
    if len(text) > _MAX_LENGTH:
        return None
    try:
        return _ChainReader(text, depth).steps()
    except (_NotPlainError, UndecidableError):
        return None


class _ChainReader(Lexer):
    def steps(self) -> list[Step]:
        steps: list[Step] = []
        outside_loop: list[Step] | None = None
        heredocs: list[Heredoc] = []
        joiner = ";"
        while True:
            step = Step(joiner, "", [], [], [])
            end = self._fill(step, heredocs)
            if end == "\n":
                self.read_heredocs(heredocs, nested=False)
            if not step.words:
                if step.redirects or end not in ("\n", "") or (not end and joiner != ";"):
                    raise _NotPlainError
            else:
                first = step.words[0][0]
                name = first.value if type(first) is Text and not first.quoted else ""
                if name == "for" and outside_loop is None and end in _SEPARATORS and not heredocs:
                    steps.append(self._loop(step))
                    outside_loop, steps = steps, step.steps[0].steps
                elif name == "done" and outside_loop and steps and _is_lone_word(step):
                    steps = outside_loop
                    outside_loop = None
                elif _may_be_keyword(name, step):
                    raise _NotPlainError
                else:
                    steps.append(step)
                joiner = ";" if end in _SEPARATORS else end
            if not end:
                if outside_loop:
                    raise _NotPlainError
                return steps

    def _fill(self, step: Step, heredocs: list[Heredoc]) -> str:
        """Reads a simple command, and returns what ends it: a joiner, a line break or nothing."""
        while match := _PIECE.match(self.text, self.at):
            self.at = match.end()
            bare, end, quoted, descriptor, operator = match.groups()
            for word in bare.split():
                step.words.append([Text(word, False)])
            if end is not None:
                return end
            if quoted is not None:
                step.words.append([Text(quoted, True)])
            elif operator and step.words:
                step.redirects.append(self.redirection(descriptor, operator, heredocs))
            elif operator or self.peek() == "#":
                break
            elif not self.skip("\\\n"):
                if not (parts := self.word()):
                    break
                step.words.append(parts)
        raise _NotPlainError

    def _loop(self, head: Step) -> Step:
        """Turns `for NAME in WORD…` into a block whose body is still empty."""
        names = [bare_text(word) for word in head.words[:3]]
        is_usual = len(head.words) > 3 and names[0] == "for" and names[1].isidentifier() and names[2] == "in"
        if not is_usual or names[1] in ("in", "do") or head.redirects or not self.take(_DO):
            raise _NotPlainError
        head.block, head.steps = "for_statement", [Step(";", "do_group")]
        head.words = [head.words[1], *head.words[3:]]
        return head


def _is_lone_word(step: Step) -> bool:
    return step.joiner == ";" and len(step.words) == len(step.words[0]) == 1 and not step.redirects


def _may_be_keyword(name: str, step: Step) -> bool:
    """A line continuation may split a keyword into parts."""
    return (
        name in _NO_PROGRAMS or name[:1] == "!" or (len(step.words[0]) > 1 and bool(bare_text(step.words[0])))
    )
