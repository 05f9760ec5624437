"""`commands.forbid`: named groups of commands, each with its exceptions."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.shell import Command
from replaygate.inspectors.shell.phrases import Phrase, Phrases
from replaygate.inspectors.shell.statements import statements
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
        self._statements = []
        for source in options.statements or ():
            try:
                self._statements.append(Pattern(f"(?i){source}"))
            except ValueError as error:
                note_mistake(f"`{source}` in {'.'.join(at)}.statements {error}", *at, "statements", source)
        if not options.match:
            note_mistake(f"{'.'.join(at)} needs `match`: the commands that it stops", *at)

    def holds_for(self, command: Command) -> bool:
        """For a command that one of the group's phrases matches."""
        if any(phrase.matches(command) for phrase in self.unless):
            return False
        return self.options.statements is None or any(
            pattern.is_in(statement) for statement in statements(command) for pattern in self._statements
        )


class Forbidden:
    def __init__(self, groups: Mapping[str, ForbidOptions], note_mistake: NoteMistake) -> None:
        self.groups = [Group(name, groups[name], note_mistake) for name in sorted(groups)]
        self._group_of = {phrase: group for group in self.groups for phrase in group.match}
        self._phrases = Phrases(self._group_of)

    def group_for(self, command: Command) -> Group | None:
        matching = self._phrases.matching(command)
        if not matching:
            return None
        groups = set(map(self._group_of.get, matching))
        return next((group for group in self.groups if group in groups and group.holds_for(command)), None)
