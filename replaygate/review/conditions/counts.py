"""The conditions that set a limit, for review."""

from collections.abc import Iterator
from math import floor

from msgspec.structs import replace

from replaygate.policy.sections import RepeatsOptions, TotalOptions
from replaygate.review.base.scoped import keys_lost
from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import VALUE, Example, ExampleCall, calling

MAX_EXAMPLE_CALLS = 200


def _past(limit: int) -> range:
    return range(min(limit + 1, MAX_EXAMPLE_CALLS))


class MaxCalls(Condition[int]):
    noun = "calls"

    def losses(self, theirs: int, tool: str, other: Section) -> Iterator[Loss]:
        if theirs > self.value:
            what = f"more {self.noun} than {self.value:,}, up to {theirs:,}"
            yield Loss(what, self.violations(tool, other))

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [Example([ExampleCall(tool, {}) for _ in _past(self.value)])]

    def counts_other_calls(self) -> bool:
        return self.value > 0


class MaxTokens(MaxCalls):
    noun = "tokens"

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [replace(calling(tool), tokens=self.value + 1)]

    def completed(self, example: Example) -> Example:
        return replace(example, tokens=example.tokens or 1)


class MaxRepeats(Condition[int | RepeatsOptions]):
    fields = ("limit", "same_result", "ignore")

    def losses(self, theirs: int | RepeatsOptions, tool: str, other: Section) -> Iterator[Loss]:
        mine, theirs = RepeatsOptions.of(self.value), RepeatsOptions.of(theirs)
        if theirs.limit > mine.limit:
            what = f"more equal calls than {mine.limit:,}, up to {theirs.limit:,}"
            yield Loss(what, self.violations(tool, other))
        if theirs.same_result and not mine.same_result:
            calls = [ExampleCall(tool, {}, f"result {n}") for n in _past(mine.limit)]
            yield Loss("equal calls whose results differ", [Example(calls)])
        for key in keys_lost(mine.ignore, theirs.ignore):
            calls = [ExampleCall(tool, {key: n}) for n in _past(mine.limit)]
            yield Loss(f"repeated calls that differ in {key}", [Example(calls)])

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [Example([ExampleCall(tool, {}) for _ in _past(RepeatsOptions.of(self.value).limit)])]


class MaxTotal(Condition[TotalOptions]):
    fields = ("argument", "limit", "per")

    def losses(self, theirs: TotalOptions, tool: str, other: Section) -> Iterator[Loss]:
        mine = self.value
        both = {theirs.argument: 0} | dict.fromkeys([*mine.per, *theirs.per], VALUE)

        def giving(amount: float, **differing: str) -> ExampleCall:
            given = int(amount) if amount == floor(amount) else amount
            return ExampleCall(tool, both | differing | {mine.argument: given})

        if keys_lost([mine.argument], [theirs.argument]):
            yield Loss(f"any total of {mine.argument}", [Example([giving(floor(mine.limit) + 1)])])
        elif theirs.limit > mine.limit:
            what = f"a total of {mine.argument} over {mine.limit:,.15g}, up to {theirs.limit:,.15g}"
            yield Loss(what, [Example([giving(theirs.limit)])])
        for key in keys_lost(theirs.per, mine.per):
            each = min(mine.limit, theirs.limit)
            calls = [giving(each), giving(each, **{key: "B2"})]
            yield Loss(f"a total over {mine.limit:,.15g}, spread over values of {key}", [Example(calls)])

    def violations(self, tool: str, other: Section) -> list[Example]:
        amount = {self.value.argument: floor(self.value.limit) + 1}
        return [calling(tool, dict.fromkeys(self.value.per, VALUE) | amount)]

    def with_prerequisites(self, call: ExampleCall, section: Section) -> list[ExampleCall]:
        needed = {self.value.argument: 0} | dict.fromkeys(self.value.per, VALUE)
        return [replace(call, arguments=needed | call.arguments)]

    def counts_other_calls(self) -> bool:
        return True

    def summary(self) -> str:
        per = f" per {' and '.join(self.value.per)}" if self.value.per else ""
        return f"{self.name} ({self.value.argument} up to {self.value.limit:,.15g}{per})"
