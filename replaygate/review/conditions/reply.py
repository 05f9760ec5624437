"""`reply`, for review."""

from collections.abc import Iterator

from replaygate.policy.sections import ReplyOptions
from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import Example, ExampleCall
from replaygate.review.regex_samples import texts_matching


class Reply(Condition[ReplyOptions]):
    fields = ("matches", "needs_call", "succeeded")
    is_about_calls = False

    def losses(self, theirs: ReplyOptions, tool: str, other: Section) -> Iterator[Loss]:
        replies = self.violations(tool, other)
        if self.value.matches != theirs.matches:
            yield Loss(f"{self.summary()} but not {theirs.matches}", replies, "unknown")
        for needed, words in other.tools_beyond(theirs.needs_call, self.value.needs_call):
            examples = [reply.with_calls([ExampleCall(needed, {})]) for reply in replies]
            yield Loss(f"the reply, given a call of {words}", examples)
        if self.value.succeeded and not theirs.succeeded and theirs.needs_call:
            failed = ExampleCall(other.tool_in(theirs.needs_call), {}, error=True)
            yield Loss(
                "the reply, given a call that failed", [reply.with_calls([failed]) for reply in replies]
            )

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [Example(reply=text) for text in texts_matching(self.value.matches)]

    def summary(self) -> str:
        return f"a reply that matches {self.value.matches}"
