"""Looks through colour codes, JSON escapes, percent-encoding and base64, however they are stacked."""

import binascii
import functools
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from replaygate.inspectors.patterns import compiled, lazy, spans
from replaygate.inspectors.patternset import matcher
from replaygate.inspectors.secrets.spans import Secret, between_marks, placeholders

MAX_WRAPPINGS = 8
TOO_DEEP = "deeply_wrapped"

# A terminal's colour code, as it is or spelt out. `grep --color` puts them inside a name or a value.
# `tput sgr0` also resets the character set, and a link has a code that closes it.
_ESC = r"(?:\x1b|\\{1,8}(?:u001[bB]|x1[bB]|033|e))"
_COLOUR = _ESC + r"(?:\[[0-9;:]{0,40}[mK]|\(B|\]8;;(?:\x07|\x1b\\))"
ESCAPE_HINT = _COLOUR + r"""|\\(?:["'/nrt]|u00[0-7])|%(?:[2-7][0-9A-Fa-f]|0[9ADad])"""
# A run of backslashes counts as one, which opens JSON in JSON in a single step.
_ESCAPE = lazy(_COLOUR + r"""|\\++(?:(["'/nrt])|u00([0-7][0-9A-Fa-f]))?|%([2-7][0-9A-Fa-f]|0[9ADad])""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}

_BASE64 = r"(?:[\w+/-]{60,}\r?\n)+[\w+/-]*=*|[\w+/-]{20,}=*"
# Python's engine starts quicker than RE2, and so is the better one to rule out a short text.
_SHORT_TEXT = 100
_BASE64_RUN = lazy(r"[\w+/-]{20}")
_END_OF_HOST = lazy(r"(?<=[.:/])[a-z0-9-]{1,20}/")
_STANDARD = bytes.maketrans(b"-_", b"+/")
_READABLE = lazy(r"[\t\n\r -~]{14,}")
# Fourteen bytes hold four whole groups of base64, and in ASCII's groups three digits each lack one bit.
_ASCII_GROUP = ("[A-Za-f]", "[A-HQ-Xg-nw-z0-3]", "[ABEFIJMNQRUVYZcdghklopstwx014589]", r"[\w+/-]")
_ENCODED_TEXT = "".join(rf"{digit}[\r\n]*" for digit in _ASCII_GROUP) * 4

# A decoded text, and a function that turns a span of it into the span that encodes it.
_Layer = tuple[str, Callable[[int, int], tuple[int, int]]]


def _unescaped(text: str) -> _Layer:
    ends, shifts = [0], [0]

    def decode(escape: re.Match[str]) -> str:
        is_colour = escape.lastindex is None
        if is_colour and not escape[0].strip("\\"):
            return escape[0]
        shifts.append(shifts[-1] + len(escape[0]) - (not is_colour))
        ends.append(escape.end() - shifts[-1])
        if escape.lastindex is None:
            return ""
        letter = escape[1]
        return _CONTROLS.get(letter, letter) if letter else chr(int(escape[escape.lastindex], 16))

    def outer(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset) - 1]

    return _ESCAPE.sub(decode, text), lambda start, end: (outer(start), outer(end))


def _fixed(start: int, end: int) -> Callable[[int, int], tuple[int, int]]:
    return lambda _start, _end: (start, end)


def _decoded(text: str, start: int, end: int) -> Iterator[_Layer]:
    """The readable parts of one base64 run."""
    if host := _END_OF_HOST.match(text, start, end):
        start = host.end()
    run = text[start:end].encode()
    has_lines = b"\n" in run
    digits = run.translate(_STANDARD, b"\r\n=")
    # A path or a prefix may be glued to the front, so the data can start at any of four offsets.
    for skip in range(4):
        usable = digits[skip : -1 if (len(digits) - skip) % 4 == 1 else None]
        for readable in _READABLE.finditer(binascii.a2b_base64(usable + b"==").decode("latin-1")):
            first, last = skip + readable.start() * 4 // 3, skip - (-readable.end() * 4 // 3)
            if has_lines:
                first, last = 0, len(digits)
            yield readable[0], _fixed(start + first, end if last >= len(digits) else start + last)


@functools.cache
def _encoded_text_hint() -> Callable[[bytes], list[int]]:
    """Rules out most paths and ids, which have the letters of base64 but decode to nothing readable."""
    return matcher([_ENCODED_TEXT])


def _layers(text: str) -> Iterator[_Layer]:
    if ("\\" in text or "%" in text or "\x1b" in text) and compiled(ESCAPE_HINT).search(text):
        layer = _unescaped(text)
        if layer[0] != text:
            yield layer  # It still holds the text's base64, which is opened there.
            return
    if len(text) < _SHORT_TEXT and not _BASE64_RUN.search(text):
        return
    if not _encoded_text_hint()(text.encode()):
        return
    for start, end in spans(_BASE64, text):
        yield from _decoded(text, start, end)


def through_wrappings(text: str, detect: Callable[[str], list[Secret]], depth: int = 0) -> list[Secret]:
    """What `detect` finds in the text and inside it, with decoded values but offsets into `text`.

    A wrapper that is too deep to open is given as a secret of kind TOO_DEEP.
    """

    def search(part: str) -> list[Secret]:
        found = detect(part)
        for inner, outer in _layers(part):
            if depth == MAX_WRAPPINGS:
                found.append(Secret(TOO_DEEP, inner, *outer(0, len(inner))))
            else:
                inside = placeholders(inner) + through_wrappings(inner, detect, depth + 1)
                found += (secret.moved(*outer(secret.start, secret.end)) for secret in inside)
        return found

    return between_marks(text, search)
