"""Parses a cmd.exe command line or batch text. Words keep their quotes, which each program reads its own way.

tree-sitter's batch grammar refuses `for %i …` and `.\\build.bat`, and splits `r^d`, so it is not used.
"""

import re
from typing import TypeAlias

from msgspec import Struct

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.windows.scanner import Scanner


class Simple(Struct):
    words: list[str] = []
    redirects: list[tuple[str, str]] = []


class Group(Struct):
    """Parentheses, or the branches of an `if`."""

    steps: "list[Node]"


class Pipeline(Struct):
    elements: "list[Node]"


class Loop(Struct):
    variable: str
    options: list[str]
    source: str
    body: "Node"


Node: TypeAlias = Simple | Group | Pipeline | Loop

_QUOTED = r'"[^"\n]*+"?'
_BLANK = re.compile(r"(?:[^\S\n]|\^\n)*+")
_START = re.compile(r"(?:[^\S\n]|[@,;]|\^\n)*+")
_JOINER = re.compile(r"&&?|\|\|")
_PIPE = re.compile(r"\|(?!\|)")
_COMMENT = re.compile(r"(?i)(?:rem(?!\S)|:)[^\n]*+")
_WORD = re.compile(rf'(?s)(?:<secret:[\w.:-]++>|[^\s"^&|<>]|\^.?|{_QUOTED})++')
_WORD_IN_GROUP = re.compile(rf'(?s)(?:<secret:[\w.:-]++>|[^\s"^&|<>)]|\^.?|{_QUOTED})++')
_REDIRECT = re.compile(r"\d?(>>?|<(?!secret:))(&\d)?")
_OPERAND = rf'(?:[^\s"=]|{_QUOTED})++'
_IF = re.compile(
    rf"(?i)if\s++(?:/i\s++)?(?:not\s++)?(?:(?:exist|defined|errorlevel|cmdextversion)\s++{_OPERAND}"
    rf"|{_OPERAND}(?:\s*+==\s*+|\s++(?:equ|neq|lss|leq|gtr|geq)\s++){_OPERAND})"
)
_ELSE = re.compile(r"(?i)else(?=[\s(])")
_FOR = re.compile(
    rf"(?i)for\s++((?:(?!%%?\w\s){_OPERAND}\s++){{0,4}})%%?(\w)\s++in\s*+"
    rf"""\(((?:{_QUOTED}|'[^'\n]*+'|`[^`\n]*+`|\^.|[^)])*+)\)\s*+do\b"""
)
_KEYWORD = re.compile(r"(?i)(?:if|for)\s(?!\s*+/\?)")
_CARET = re.compile(rf"(?s)({_QUOTED})|\^\n?(.?)")


def parse(text: str, depth: int) -> tuple[list[Node], str | None]:
    """The steps and, if they stop short of the end of the text, the reason."""
    found: list[Node] = []
    try:
        _Parser(text.replace("\r", ""), depth).fill(found, "")
    except UndecidableError as error:
        return found, str(error)
    return found, None


def without_carets(text: str) -> str:
    return _CARET.sub(lambda match: match[1] or match[2], text)


class _Parser(Scanner):
    language = "cmd"
    _word = _WORD

    def fill(self, found: list[Node], closer: str) -> None:
        while self.take(_START) and self.peek() != closer:
            if not self.skip("\n"):
                found += self._chain()
        self.expect(closer)

    def _chain(self) -> list[Node]:
        steps = [self._pipeline()]
        while self.take(_JOINER) and self.take(_START) and self.peek() not in ("", "\n", ")"):
            steps.append(self._pipeline())
        return steps

    def _pipeline(self) -> Node:
        elements = [self._command()]
        while self.take(_BLANK) and self.take(_PIPE):
            elements.append(self._command())
        return Pipeline(elements) if len(elements) > 1 else elements[0]

    def _command(self) -> Node:
        self.take(_START)
        if self.take(_COMMENT):
            return Group([])
        if self.skip("("):
            return self._group()
        if self.take(_IF):
            with self.nested():
                branches = self._chain()
                return Group(branches + (self._chain() if self.take(_ELSE) else []))
        if match := self.take(_FOR):
            with self.nested():
                return Loop(match[2], re.findall(_OPERAND, match[1]), match[3], Group(self._chain()))
        command = Simple()
        while not self.sees(_KEYWORD) or command.words:
            if self.take(_BLANK) and self._redirect(command):
                continue
            if not (match := self.take(self._word)):
                break
            command.words.append(without_carets(match[0]))
        if not (command.words or command.redirects):
            raise self.invalid()
        return command

    def _group(self) -> Group:
        group, redirects, outer = Group([]), Simple(), self._word
        with self.nested():
            self._word = _WORD_IN_GROUP
            self.fill(group.steps, ")")
            self._word = outer
        while self.take(_BLANK) and self._redirect(redirects):
            pass
        return Group([redirects, *group.steps]) if redirects.redirects else group

    def _redirect(self, command: Simple) -> bool:
        if (match := self.take(_REDIRECT)) and not match[2]:
            self.take(_BLANK)
            if not (file := self.take(self._word)):
                raise self.invalid()
            command.redirects.append((match[1], without_carets(file[0])))
        return match is not None
