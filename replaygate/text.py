"""Shortens text for display. Mask it first, since half a secret is no longer recognised."""

from collections.abc import Iterable
from itertools import islice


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
