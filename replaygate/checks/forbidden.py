"""`commands.forbid`: named groups of commands, each with its exceptions."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.shell import Command
from replaygate.inspectors.shell.phrases import Phrase, Phrases
from replaygate.inspectors.shell.statements import erased_kinds, statements
from replaygate.policy.sections import ForbidOptions

NoteMistake = Callable[..., None]


def phrases(entries: Sequence[str], note_mistake: NoteMistake, *pointer: str) -> Iterator[Phrase]:
    for entry in entries:
        try:
            yield Phrase(entry)
        except ValueError as error:
            note_mistake(f"`{entry}` in {'.'.join(pointer)}: {error}", *pointer, entry)


class Group:
    def __init__(self, name: str, options: ForbidOptions, note_mistake: NoteMistake) -> None:
        self.name, self.options = name, options
        at = ("commands", "forbid", name)
        self.match = list(phrases(options.match, note_mistake, *at, "match"))
        self.unless = list(phrases(options.unless, note_mistake, *at, "unless"))
        self._statements = {}
        for source in sorted(options.statements or ()):
            try:
                self._statements[source] = Pattern(f"(?i){source}")
            except ValueError as error:
                note_mistake(f"`{source}` in {'.'.join(at)}.statements {error}", *at, "statements", source)
        if not options.match:
            note_mistake(f"{'.'.join(at)} needs `match`: the commands that it stops", *at)

    def entries_for(self, command: Command, matching: list[Phrase]) -> list[str]:
        """What stops a command that these phrases match: one of them, or a pattern for each statement."""
        if not matching or any(phrase.matches(command) for phrase in self.unless):
            return []
        if self.options.statements is None:
            phrase = min(matching, key=lambda each: each.entry)
            return [" ".join([phrase.entry, *phrase.chosen_options(command)])]
        return sorted({entry for each in statements(command) for entry in self._patterns_for(each)})

    def _patterns_for(self, statement: str) -> list[str]:
        """The first that matches, once for each kind of thing that the statement erases."""
        for source, pattern in self._statements.items():
            if pattern.is_in(statement):
                return [f"/{source}/ {kind}" for kind in erased_kinds(statement)] or [f"/{source}/"]
        return []


class Forbidden:
    def __init__(self, groups: Mapping[str, ForbidOptions], note_mistake: NoteMistake) -> None:
        self.groups = [Group(name, groups[name], note_mistake) for name in sorted(groups)]
        self._group_of = {phrase: group for group in self.groups for phrase in group.match}
        self._phrases = Phrases(self._group_of)

    def matches(self, command: Command) -> list[tuple[Group, str]]:
        """The first group that stops the command, with each of its entries that does."""
        matching = self._phrases.matching(command)
        for group in self.groups if matching else ():
            if entries := group.entries_for(
                command, [each for each in matching if self._group_of[each] is group]
            ):
                return [(group, entry) for entry in entries]
        return []
