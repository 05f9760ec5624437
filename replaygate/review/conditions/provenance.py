"""`grounded` and `not_from`, for review."""

from collections.abc import Iterator, Sequence

from replaygate.policy.sections import SourceOptions
from replaygate.review.base.scoped import keys_lost
from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import VALUE, Example, ExampleCall

_HUMAN = "user"


class Grounded(Condition[SourceOptions]):
    fields = ("arguments", "in")
    forbids_sources = False

    def losses(self, theirs: SourceOptions, tool: str, other: Section) -> Iterator[Loss]:
        mine, call = self.value, ExampleCall(tool, {self.value.arguments[0]: VALUE})
        for key in keys_lost(mine.arguments, theirs.arguments):
            yield Loss(f"a value of {key}, wherever it came from", self.violations(tool, other, key))
        wide, narrow = (mine, theirs) if self.forbids_sources else (theirs, mine)
        for source, words in other.tools_beyond(_tools(wide), _tools(narrow)):
            yield Loss(f"a value that came from {words}", [Example([ExampleCall(source, {}, VALUE), call])])
        if _HUMAN in theirs.sources and _HUMAN not in mine.sources:
            yield Loss("a value that a human gave", [Example([call], user=VALUE)])

    def violations(self, tool: str, other: Section, key: str | None = None) -> list[Example]:
        earlier = [ExampleCall(other.tool_in(self.value.sources), {}, VALUE)] if self.forbids_sources else []
        return [Example([*earlier, ExampleCall(tool, {key or self.value.arguments[0]: VALUE})])]

    def related_tools(self) -> Sequence[str]:
        return _tools(self.value)


class NotFrom(Grounded):
    forbids_sources = True


def _tools(options: SourceOptions) -> list[str]:
    return [name for name in options.sources if name != _HUMAN]
