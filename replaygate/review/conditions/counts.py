"""`max_calls` and `max_repeats`, for review."""

from collections.abc import Iterator

from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import Example, ExampleCall

MAX_EXAMPLE_CALLS = 200


class MaxRepeats(Condition[int]):
    noun = "equal calls"

    def losses(self, theirs: int, tool: str, other: Section) -> Iterator[Loss]:
        if theirs > self.value:
            what = f"more {self.noun} than {self.value:,}, up to {theirs:,}"
            yield Loss(what, self.violations(tool, other))

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [Example([ExampleCall(tool, {})] * min(self.value + 1, MAX_EXAMPLE_CALLS))]


class MaxCalls(MaxRepeats):
    noun = "calls"

    def counts_other_calls(self) -> bool:
        return self.value > 0
