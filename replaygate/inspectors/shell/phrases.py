"""Matches commands against phrases such as `kubectl delete ns|namespace` or `git restore !--staged ... .`.

Unlike a `deny` entry, a phrase has globs and alternatives, and its subcommands count only in their place.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from replaygate.inspectors.paths import WILDCARD
from replaygate.inspectors.shell.patterns import known_options, tidy, traits_of
from replaygate.inspectors.shell.script import UNKNOWN, Command

GAP = "..."
_BETWEEN_WILDCARDS = re.compile(r"[*?]|\[!?+\]?+[^\]]*\]?")
_MALFORMED = re.compile(r"(?:^|[\s|!])\||\|(?:\s|$)|\s(?:&&?|;|!)(?:\s|$)")
_MIXED = re.compile(r"\s(?:!?-\S*\|[^-]|[^\s!-]\S*\|-|![^-])")


class Choice:
    """One word of a phrase: globs with `|` between them."""

    def __init__(self, word: str) -> None:
        self.alternatives = word.split("|")
        self.globs = [each for each in self.alternatives if WILDCARD.search(each)]
        self.literals = frozenset(self.alternatives).difference(self.globs)

    def __contains__(self, word: str) -> bool:
        return word in self.literals or any(fnmatchcase(word, glob) for glob in self.globs)

    def is_among(self, words: frozenset[str]) -> bool:
        return not self.literals.isdisjoint(words) or (
            bool(self.globs) and any(map(self.__contains__, words))
        )

    def covers(self, other: "Choice") -> bool:
        return all(map(self.__contains__, other.literals)) and (
            "*" in self.globs or set(other.globs) <= set(self.globs)
        )


class _Parts(NamedTuple):
    operands: list[Choice | None]
    """None is the gap."""
    options: list[Choice]
    absent: list[Choice]


class Phrase:
    def __init__(self, entry: str) -> None:
        """Raises ValueError. The words are compiled only once a command runs the program."""
        self.entry = entry
        self._program, *self._words = entry.split() or ["-"]
        if self._program.startswith(("-", "!", GAP)):
            raise ValueError("an entry starts with the name of a program, or with * for any")
        if _MALFORMED.search(entry):
            raise ValueError(
                "an entry is one program and its words, with no space beside a `|` or after a `!`"
            )
        if _MIXED.search(entry):
            raise ValueError(
                "a word's alternatives are all options or all operands, and `!` goes before an option"
            )
        self.programs = Choice(self._program.lower())

    @cached_property
    def _parts(self) -> _Parts:
        words = self._words
        return _Parts(
            [None if word == GAP else Choice(word.lower()) for word in words if word[0] not in "-!"],
            [Choice(word) for word in words if word[0] == "-"],
            [Choice(word[1:]) for word in words if word[0] == "!"],
        )

    @cached_property
    def subcommands(self) -> frozenset[str]:
        """Words of which a matching command has at least one. Empty if the phrase names none."""
        plain = (each.literals for each in self._parts.operands if each and not each.globs)
        return next(
            (each for each in plain if all(word[0].isalpha() and "/" not in word for word in each)),
            frozenset(),
        )

    @cached_property
    def _needles(self) -> list[str]:
        """Pieces of an option's value, of which a matching command holds one. Empty if none is needed."""
        for choice in self._parts.options:
            values = [each.partition("=")[2] for each in choice.alternatives]
            needles = {max(_BETWEEN_WILDCARDS.split(value), key=len) for value in values}
            if all(needles):
                return sorted(needles)
        return []

    def matches(self, command: Command) -> bool:
        return command.program.lower() in self.programs and self.matches_arguments(command)

    def matches_arguments(self, command: Command) -> bool:
        if self._needles and not any(map(" ".join(command.words).__contains__, self._needles)):
            return False
        operands, options, absent = self._parts
        if operands and not _has_in_order(operands, operands_of(command.words)):
            return False
        given = _options(command) if options or absent else frozenset()
        return all(each.is_among(given) for each in options) and not any(
            each.is_among(given) for each in absent
        )

    def chosen_options(self, command: Command) -> list[str]:
        """Those of its options that the command has, and that are known not to be spellings of each other."""
        given = known_options(command)
        return sorted(option for each in self._parts.options for option in each.literals & given)

    def covers(self, other: "Phrase") -> bool:
        """True only if this phrase matches every command that `other` matches."""
        mine, theirs = self._parts, other._parts
        return (
            self.programs.covers(other.programs)
            and len(mine.operands) <= len(theirs.operands)
            and all(
                a.covers(b) if a and b else a is b
                for a, b in zip(mine.operands, theirs.operands, strict=False)
            )
            and all(any(map(each.covers, theirs.options)) for each in mine.options)
            and all(any(wider.covers(each) for wider in theirs.absent) for each in mine.absent)
        )

    def spellings(self) -> Iterator[tuple[str, ...]]:
        """The phrase's globs, once for each way to choose among its alternatives."""
        words = [word for word in (self._program, *self._words) if word != GAP and word[0] != "!"]
        return product(*(word.split("|") for word in words))


class Phrases:
    """Many phrases, indexed so that a command which matches none costs one or two look-ups."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self.all = list(phrases)
        self._by_program: dict[str, list[Phrase]] = {}
        self._by_glob = [phrase for phrase in self.all if phrase.programs.globs]
        for phrase in self.all:
            for program in () if phrase.programs.globs else phrase.programs.literals:
                self._by_program.setdefault(program, []).append(phrase)
        self._for_program = lru_cache(1024)(self._naming)

    def _naming(self, program: str) -> tuple[list[Phrase], list[Phrase], frozenset[str]]:
        """Those without subcommands, those with, and all of their subcommands."""
        if program == UNKNOWN:  # It may be any program, so a subcommand has to tell which.
            named = [phrase for phrase in self.all if phrase.subcommands]
        else:
            name = program.lower()
            named = [
                *self._by_program.get(name, ()),
                *(each for each in self._by_glob if name in each.programs),
            ]
        keyed = [phrase for phrase in named if phrase.subcommands]
        subcommands = frozenset[str]().union(*(phrase.subcommands for phrase in keyed))
        return [phrase for phrase in named if not phrase.subcommands], keyed, subcommands

    def matching(self, command: Command) -> list[Phrase]:
        candidates, keyed, subcommands = self._for_program(command.program)
        if keyed and not subcommands.isdisjoint(map(str.lower, command.words)):
            candidates = [*keyed, *candidates]
        return candidates and [phrase for phrase in candidates if phrase.matches_arguments(command)]


def _options(command: Command) -> frozenset[str]:
    """Each option in every spelling that is known, and again as `NAME=VALUE` if a value may follow it."""
    words = command.words[: command.words.index("--")] if "--" in command.words else command.words
    program = "git" if command.program == UNKNOWN else command.program
    traits = traits_of(program, command.words, command.folder)
    options = {trait for trait in (*traits.canonical, *traits.as_written) if trait.startswith("-")}
    for word, following in zip(words, (*words[1:], ""), strict=False):
        if word.startswith("-"):
            name = word.partition("=")[0]
            options.add(word if "=" in word else f"{word}={following}")
            options.update(() if name.startswith("--") else [name])
    return frozenset(options)


@lru_cache(maxsize=16)  # Many phrases may name one program.
def operands_of(words: tuple[str, ...]) -> list[tuple[str, bool]]:
    """Each with whether it may be passed over, as an option's value or an expansion may."""
    operands = []
    follows_option = has_ended = False
    for word in words:
        if word.startswith("-") and word != "-" and not has_ended:
            has_ended = word == "--"
            follows_option = not has_ended and "=" not in word
        else:
            operands.append((tidy(word).lower(), follows_option or word == UNKNOWN))
            follows_option = False
    return operands


def _has_in_order(wanted: list[Choice | None], operands: list[tuple[str, bool]]) -> bool:
    start = {0}
    for choice in wanted:
        ends = set()
        is_reached = False
        for index, (word, may_be_passed) in enumerate(operands):
            is_reached = is_reached or index in start
            if is_reached and choice is None:
                ends.add(index)
            elif is_reached and choice is not None:
                if word in choice:
                    ends.add(index + 1)
                is_reached = may_be_passed
        if not ends:
            return choice is None and choice is wanted[-1]
        start = ends
    return True
