"""Decodes bytes as they come in, and shortens text for display.

Mask text before shortening it, since half a secret is no longer recognised.
"""

from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import islice
from os.path import commonprefix

from replaygate.errors import InputError

_MAX_WORDS = 40
_LONGEST_WORD = 100


def decode(data: bytes, file: str, *, with_line: bool = False) -> str:
    """UTF-8 text, without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1 if with_line else None
        raise InputError(file, line, "is not UTF-8 text; save it as UTF-8") from None


def without_bom(data: bytes) -> bytes:
    """For bytes that go to a parser or a hash without being decoded."""
    return data.removeprefix(BOM_UTF8)


def shorten(text: str, keep: int, *, counted: bool = False) -> str:
    """The first `keep` characters and an ellipsis. With `counted`, it also says how many were left out."""
    if len(text) <= keep:
        return text
    return f"{text[:keep]}…" + (f" ({len(text) - keep:,} more characters)" if counted else "")


def fit(text: str, width: int) -> str:
    """At most `width` characters, the ellipsis included."""
    return text if len(text) <= width else shorten(text, width - 1)


def first_few(items: Iterable[str], count: int) -> str:
    shown = list(islice(items, count + 1))
    return ", ".join([*shown[:count], "…"] if len(shown) > count else shown)


def from_difference(text: str, other: str, size: int, context: int) -> str:
    """If either is longer than `size`, the text from `context` characters before the two differ."""
    start = len(commonprefix([text, other])) - context  # noqa: RUF071
    return f"…{text[start:]}" if start > 0 and max(len(text), len(other)) > size else text


def passages(text: str, words: Iterable[str], size: int, *, with_start: bool = True) -> str:
    """The text, or about `size` characters of it: its start, and the passage around each word's first use."""
    if len(text) <= size:
        return text
    wanted = islice(dict.fromkeys(word[:_LONGEST_WORD] for word in words if word), _MAX_WORDS)
    found = {at for word in wanted if (at := text.find(word)) >= 0}
    places = sorted(found if found and not with_start else {0, *found})
    width = size // len(places)
    parts, end = [], 0
    for place in places:
        start = max(place - width // 4, 0)
        parts += [_gap(start - end), text[max(start, end) : start + width]]
        end = start + width
    return "".join([*parts, _gap(len(text) - end)]).rstrip(" ")


def _gap(length: int) -> str:
    return f"… ({length:,} more characters) " if length > 0 else ""
