"""Regular expressions, ours and the user's. A pattern that could backtrack over a whole text runs on RE2."""

import functools
import re
from collections.abc import Iterator
from typing import Any, cast

import re2

from replaygate.inspectors.patternset import matcher, re2_options


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(*self._arguments), name)
        setattr(self, name, method)
        return method


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until first use. A clean run needs few of these patterns."""
    return cast("re.Pattern[str]", _Lazy(source, flags))


_SURROGATE = lazy("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """The text with the same offsets and no lone surrogates, which RE2 refuses."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@functools.cache
def compiled(pattern: str | bytes) -> Any:
    return re2.compile(pattern, re2_options())


def spans(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the pattern's first group matches, or the whole pattern if it has no group."""
    # With bytes, RE2 need not convert offsets, and for ASCII they are the same.
    subject = text.encode() if text.isascii() else text
    regex = compiled(pattern.encode() if text.isascii() else pattern)
    group = min(regex.groups, 1)
    return (match.span(group) for match in regex.finditer(subject))


class Pattern:
    """A user's regular expression, run in linear time."""

    def __init__(self, source: str) -> None:
        """Raises ValueError with RE2's complaint."""
        if "\b" in source:
            hint = r"Use single quotes, or \\b"
            raise ValueError(rf"holds a backspace, which \b is between double quotes. {hint}")
        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        try:
            re2.compile(source.encode(), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace")
            hint = "RE2 has no look-around or backreferences"
            raise ValueError(f"is no RE2 pattern: {cause}. {hint}") from None
        self._matches = matcher([source])

    def is_in(self, text: str) -> bool:
        return bool(self._matches(text.encode(errors="replace")))
