"""Reads PowerShell's strings, variables and bare words."""

import re
from abc import ABC, abstractmethod

from replaygate.inspectors.shell.windows.powershell.tree import Items, Joined, Node, Text, Variable
from replaygate.inspectors.shell.windows.scanner import Scanner

# PowerShell takes typographic quotes and dashes for plain ones.
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u2013\u2014\u2015", "''''\"\"\"---")
_SINGLE = re.compile(r"'((?:[^']++|'')*+)'")
_HERE = re.compile(r"""@(['"])[ \t]*+(?=\n)""")
_VARIABLE = re.compile(r"\$(?:\{((?:[^}`]|`.)*+)\}|((?:\w++:(?=[\w?]))?\w[\w?]*+|[$?^]))")
_SCOPE = re.compile(r"^(?:global|local|private|script|using|variable):")
_QUOTED = re.compile(r'[^"`$\n]++')
_BARE = re.compile(r"""[^\s;|&(){},'"`$]++""")
_ESCAPE = re.compile(r"(?s)`(?:u\{([\da-fA-F]{1,4})\}|(.))")
_ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))


class StringScanner(Scanner, ABC):
    language = "PowerShell"

    def __init__(self, text: str, depth: int) -> None:
        super().__init__(re.sub(r"\r\n?", "\n", text.translate(_PLAIN_MARKS)), depth)

    @abstractmethod
    def statements(self, closer: str) -> list[Node]:
        """Reads past `closer`, which is empty for the end of the text."""

    def string(self) -> Node | None:
        if match := self.take(_HERE):
            closer = f"\n{match[1]}@"
            if match[1] == '"':
                return self._expandable(closer)
            if (end := self.text.find(closer, self.at)) < 0:
                raise self.invalid()
            text, self.at = self.text[self.at + 1 : end], end + len(closer)
            return Text(text)
        if self.peek() == "'":
            if not (match := self.take(_SINGLE)):
                raise self.invalid()
            return Text(match[1].replace("''", "'"))
        return self._expandable('"') if self.skip('"') else None

    def expansion(self) -> Node | None:
        if self.skip("$("):
            return Items(self.statements(")"))
        match = self.take(_VARIABLE)
        return Variable(_SCOPE.sub("", (match[1] or match[2] or "").lower())) if match else None

    def bare_word(self) -> list[Node]:
        """The parts up to the next space or operator. Quotes and expansions inside it do not end it."""
        parts: list[Node] = []
        while not self.text.startswith("`\n", self.at):
            if match := self.take(_BARE):
                parts.append(Text(match[0]))
            elif part := self.string() or self._special():
                parts.append(part)
            else:
                break
        return parts

    def _expandable(self, closer: str) -> Node:
        parts: list[Node] = []
        while True:
            if closer == '"' and self.skip('""'):
                parts.append(Text('"'))
            elif self.skip(closer):
                return joined(parts)
            elif match := self.take(_QUOTED):
                parts.append(Text(match[0]))
            elif part := self._special():
                parts.append(part)
            elif (character := self.peek()) and self.skip(character):
                parts.append(Text(character))
            else:
                raise self.invalid()

    def _special(self) -> Node | None:
        if match := self.take(_ESCAPE):
            number = int(match[1] or "0", 16)
            return Text(chr(number) if 0 < number < 0xD800 else _ESCAPES.get(match[2], match[2] or "\ufffd"))
        return self.expansion() or (Text("$") if self.skip("$") else None)


def joined(parts: list[Node]) -> Node:
    texts = [part.value for part in parts if isinstance(part, Text)]
    return Text("".join(texts)) if len(texts) == len(parts) else Joined(parts)
