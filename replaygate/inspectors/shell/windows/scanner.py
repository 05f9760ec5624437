"""A position in a text, for the two parsers. It bounds their depth and their work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from replaygate.errors import UndecidableError
from replaygate.inspectors.shell.lexer import TOO_MANY_WORDS
from replaygate.inspectors.shell.quoting import TOO_DEEP
from replaygate.inspectors.shell.script import MAX_DEPTH, MAX_WORDS


class Scanner:
    language = ""

    def __init__(self, text: str, depth: int) -> None:
        self.text, self.at = text, 0
        self._depth, self._tokens = depth, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if (match := pattern.match(self.text, self.at)) and match[0]:
            self._move_to(match.end())
        return match

    def skip(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.at):
            self._move_to(self.at + len(literal))
        return found

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.text, self.at) is not None

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def expect(self, literal: str) -> None:
        if not self.skip(literal):
            raise self.invalid()

    def invalid(self) -> UndecidableError:
        return UndecidableError(f"the command is not valid {self.language} syntax")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UndecidableError(TOO_DEEP)
        yield
        self._depth -= 1

    def _move_to(self, end: int) -> None:
        self.at = end
        self._tokens += 1
        if self._tokens > 4 * MAX_WORDS:
            raise UndecidableError(TOO_MANY_WORDS)
