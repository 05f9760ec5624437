"""`judge`, for review. Only a model could show its changes, so they have no examples."""

from collections.abc import Iterator
from typing import Self

from msgspec.structs import replace

from replaygate.policy.sections import JudgeOptions
from replaygate.review.base.scoped import ScopedSection
from replaygate.review.base.section import Gap, Note
from replaygate.review.wording import tool_words


class JudgeSection(ScopedSection[JudgeOptions]):
    name = "judge"
    fields = ("tools", "instructions", "on_failure", "timeout_seconds", "max_tokens", "unlisted")
    absent = JudgeOptions(tools=())

    def gaps(self, other: Self) -> Iterator[Gap]:
        both = self.options, other.options
        mine, theirs = (replace(each, instructions=each.instructions.strip()) for each in both)
        for glob, tool in self.lost_tools(other, self.scope, other.scope).items():
            what = f"a live call of {tool_words(glob, tool)} that the judge would stop"
            yield Gap(self.at_tool(glob), what)
        if theirs.unlisted and not mine.unlisted and self.tools.default != "allow":
            yield Gap(self.at(), "a live call of an unlisted tool, on the judge's word alone")
        if not (self.is_present and other.is_present):
            return
        if mine.on_failure == "deny" and theirs.on_failure == "review":
            what = "a live call on which the judge fails, once a person approves it"
            yield Gap(self.at("on_failure"), what)
        for key in ("instructions", "timeout_seconds", "max_tokens"):
            if getattr(mine, key) != getattr(theirs, key):
                what = "a live call that the judge now answers differently"
                yield Gap(self.at(key), what, certainty="unknown")

    def dead_entries(self) -> Iterator[Note]:
        if not self.options.unlisted:
            yield from super().dead_entries()
