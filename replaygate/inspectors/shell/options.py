"""Splits arguments into options and operands, as getopt does."""

from collections.abc import Container, Sequence
from functools import cache

from msgspec import Struct


class Arguments(Struct):
    options: list[tuple[str, str | None]]
    operands: list[str]

    def has(self, wanted: Container[str]) -> bool:
        return bool(self.options) and any(name in wanted for name, _ in self.options)

    def values(self, wanted: Container[str]) -> list[str]:
        return [value for name, value in self.options if name in wanted and value is not None]


@cache  # The texts are constants, never a part of a command.
def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def split_arguments(words: Sequence[str], valued: Container[str], *, in_order: bool = False) -> Arguments:
    """`valued` holds the options that take a value. With `in_order`, the first operand ends the options."""
    found = Arguments([], [])
    rest = iter(words)
    for word in rest:
        if word[:1] != "-" or word == "-":
            found.operands += [word, *rest] if in_order else [word]
        elif word == "--":
            found.operands += rest
        elif word[1] == "-":
            name, equals, value = word.partition("=")
            found.options.append((name, value if equals else next(rest, None) if name in valued else None))
        else:
            for end, letter in enumerate(word[1:], 2):
                if (name := "-" + letter) in valued:
                    found.options.append((name, word[end:] or next(rest, None)))
                    break
                found.options.append((name, None))
    return found


_GIT_VALUED = names("-C -c --git-dir --work-tree --namespace --config-env --attr-source")


def split_git(words: Sequence[str]) -> tuple[Arguments, str, list[str]]:
    """Git's own options, its subcommand (empty without one), and the subcommand's arguments."""
    if words and not words[0].startswith("-"):
        return Arguments([], list(words)), words[0], list(words[1:])
    leading = split_arguments(words, _GIT_VALUED, in_order=True)
    subcommand, *rest = leading.operands or [""]
    return leading, subcommand, rest
