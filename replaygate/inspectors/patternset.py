"""Tries many RE2 patterns in one pass. No other module uses a private part of the RE2 binding."""

from collections.abc import Callable, Iterable
from typing import Any

import re2


def re2_options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


def matcher(patterns: Iterable[str]) -> Callable[[bytes], list[int]]:
    """A function that gives the indexes of the patterns found in UTF-8 text."""
    together = re2.Set.SearchSet(re2_options())
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    # The public `Match` is a Python wrapper around this one, and takes a quarter longer on a short text.
    match: Callable[[bytes], list[int]] = together._set.Match
    return match
