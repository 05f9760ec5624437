"""Makes up texts that match a regular expression.

Neither RE2 nor `re` has a public syntax tree, so this module alone reads the private `re._parser`.
tests/review/test_regex_samples.py fails if a Python release changes it.
"""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

_MAX_SAMPLE = 500
_LETTERS = "a0Ax_- ."


def texts_matching(pattern: str) -> list[str]:
    """Short texts that a regular expression is likely to match. The caller must confirm that."""
    try:
        # Python's parser reads nearly the same language as RE2.
        tree = import_module("re._parser").parse(pattern.replace(r"\z", r"\Z").replace("[:", r"\[:"))
        return list(dict.fromkeys(_sample(tree, choice) for choice in (0, -1, 1, 2, 3, -2)))
    except (re.error, RecursionError, OverflowError):
        return []


def _sample(tree: Iterable[tuple[Any, Any]], choice: int) -> str:
    return "".join(_part(str(operation), value, choice) for operation, value in tree)[:_MAX_SAMPLE]


def _part(operation: str, value: Any, choice: int) -> str:
    match operation:
        case "LITERAL":
            return chr(value)
        case "ANY" | "NOT_LITERAL":
            return "y" if value == ord("x") else "x"
        case "IN":
            return _member(value)
        case "BRANCH":
            return _sample(value[1][choice % len(value[1])], choice)
        case "SUBPATTERN":
            return _sample(value[-1], choice)
        case "MAX_REPEAT" | "MIN_REPEAT":
            return _sample(value[2], choice) * min(int(value[0]), _MAX_SAMPLE)
        case _:
            return ""


def _member(items: Sequence[tuple[Any, Any]]) -> str:
    operation, value = items[0]
    if str(operation) == "NEGATE":
        return next((letter for letter in _LETTERS if letter not in map(_member, zip(items[1:]))), "~")
    if str(operation) == "CATEGORY":
        return {"CATEGORY_DIGIT": "0", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}.get(str(value), "a")
    return chr(value[0] if str(operation) == "RANGE" else value)
