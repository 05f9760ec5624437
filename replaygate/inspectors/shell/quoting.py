"""Reads one shell word into its parts: quoted text, bare text and expansions."""

import re
from abc import ABC, abstractmethod

from msgspec import Struct

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.script import MAX_DEPTH

SYNTAX_ERROR = "the command is not valid shell syntax"
TOO_DEEP = f"the command is nested more than {MAX_DEPTH} levels deep"


class Text(Struct):
    value: str
    quoted: bool


class Variable(Struct):
    name: str
    quoted: bool


class Substitution(Struct):
    opener: str
    code: "Code"


class Computed(Struct):
    """Arithmetic, an array or `${x:-…}`: its value is unknown, but substitutions inside it run."""

    parts: "Word"
    if_set: Variable | None = None
    """The variable whose value it has if that is set, as in `${x:?}`."""


Part = Text | Variable | Substitution | Computed
Word = list[Part]


class Code(Struct):
    """Shell code as operators and keywords, with `w0`, `w1`… in the place of each of its words."""

    tokens: list[str] = []
    words: list[Word] = []


_BARE = re.compile(r"""[^ \t\r\n|&;()<>'"\\$`]+""")
_PLAIN = re.compile(r"""[^'"\\$`(){}\[\]]+""")
_QUOTED = re.compile(r'[^"\\$`]+')
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[\d@*#?$!-])|\{(\w+)\})", re.ASCII)
_IF_SET = re.compile(r"\{(\w++):?[?-]", re.ASCII)
_SINGLE = re.compile(r"'([^']*)'")
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_EXTGLOB = re.compile(r"(?<=[?*+@!])\([^()$`'\"\s]*\)")
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|U([\da-fA-F]{1,8})|(.))")
_LETTER_ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
# `((` opens arithmetic only if `))` closes it; otherwise it opens two subshells.
ARITHMETIC = re.compile(r"\(\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)\)")


def unescape(text: str) -> str:
    """Resolves the backslash escapes of `$'…'` and printf."""

    def character(match: re.Match[str]) -> str:
        if match[5]:
            return _LETTER_ESCAPES.get(match[5], match[0])
        number = int(match[1], 8) % 256 if match[1] else int(match[2] or match[3] or match[4], 16)
        return chr(number) if number < 0xD800 else "\ufffd"

    return _ESCAPE.sub(character, text)


class WordScanner(ABC):
    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth

    @abstractmethod
    def code(self, *, nested: bool) -> Code:
        """Reads to the end of the text or, if `nested`, past the closing parenthesis."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def skip(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.at):
            self.at += len(literal)
        return found

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def word(self) -> Word:
        parts: Word = []
        while True:
            if match := self.take(_BARE) or (parts and self.take(_EXTGLOB)):
                parts.append(Text(match[0], quoted=False))
            elif self.peek() in ("'", '"', "\\", "$", "`"):
                parts += self._special()
            elif self.skip("<(") or self.skip(">("):
                parts.append(Substitution(self.text[self.at - 2 : self.at], self.code(nested=True)))
            elif parts and self.text[self.at - 1] == "=" and self.skip("("):
                parts.append(self._array())
            else:
                return parts

    def double_quoted(self, closer: str) -> Word:
        """Reads up to `closer`, which is empty for the text of a here-document."""
        parts: Word = [Text("", quoted=True)]
        while (character := self.peek()) != closer:
            if match := self.take(_QUOTED):
                parts.append(Text(match[0], quoted=True))
            elif character in ("$", "`"):
                parts.append(self._expansion(quoted=True))
            elif not character:
                raise UndecidableError(SYNTAX_ERROR)
            elif not self.skip("\\\n"):
                escaped = character == "\\" and self.text[self.at + 1 : self.at + 2] in (*"$`\\", closer)
                self.at += escaped
                parts.append(Text(self.peek(), quoted=True))
                self.at += 1
        self.at += len(closer)
        return parts

    def bracketed(self, *, quoted: bool) -> Computed:
        """Reads from an opening bracket to the one that closes it."""
        self.descend()
        opener, if_set = self.peek(), _IF_SET.match(self.text, self.at)
        parts: Word = []
        self.at += 1
        unclosed = 1
        while unclosed:
            self.take(_PLAIN)
            character = self.peek()
            if not character:
                raise UndecidableError(SYNTAX_ERROR)
            if character in '"\\$`' or (character == "'" and not quoted):
                parts += [self._expansion(quoted=True)] if quoted and character == "$" else self._special()
            elif self.text[self.at - 1] in "<>" and opener == "{" and self.skip("("):
                parts.append(Substitution("<(", self.code(nested=True)))
            else:
                unclosed += (character == opener != "{") - (character == _CLOSERS[opener])
                self.at += 1
        self.depth -= 1
        return Computed(parts, Variable(if_set[1], quoted) if if_set else None)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UndecidableError(TOO_DEEP)

    def _array(self) -> Computed:
        self.descend()
        parts: Word = []
        while not self.skip(")"):
            if self.peek() == "#":
                self.at = max(self.text.find("\n", self.at), self.at + 1)
            elif self.peek().isspace():
                self.at += 1
            elif not self.skip("\\\n"):
                if not (element := self.word()):
                    raise UndecidableError(SYNTAX_ERROR)
                parts += element
        self.depth -= 1
        return Computed(parts)

    def _special(self) -> Word:
        if self.skip("\\\n"):
            return []
        if self.skip("\\"):
            character = self.peek()
            self.at += len(character)
            return [Text(character or "\\", quoted=True)]
        if self.skip('"') or self.skip('$"'):
            return self.double_quoted('"')
        if match := self.take(_SINGLE):
            return [Text(match[1], quoted=True)]
        if match := self.take(_ANSI):
            return [Text(unescape(match[1]).partition("\0")[0], quoted=True)]
        return [self._expansion(quoted=False)]

    def _expansion(self, *, quoted: bool) -> Part:
        if match := self.take(_VARIABLE):
            if self.text.startswith("\\\n", self.at):  # The name may go on in the next line.
                return Computed([])
            return Variable(match[1] or match[2], quoted)
        if match := self.take(_BACKTICKS):
            inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", match[1])
            return Substitution("$(", type(self)(inner, self.depth).code(nested=False))
        if not self.skip("$"):
            raise UndecidableError(SYNTAX_ERROR)
        while self.skip("\\\n"):
            pass
        if self.text.startswith(("{ ", "{\t", "{\n", "{|"), self.at):
            raise UndecidableError("the command uses a `${ …; }` substitution")
        if self.peek() in ("{", "[") or ARITHMETIC.match(self.text, self.at):
            return self.bracketed(quoted=quoted or self.peek() != "{")
        if self.skip("("):
            return Substitution("$(", self.code(nested=True))
        return Computed([]) if self.peek().isalpha() else Text("$", quoted=True)
