"""`approvals`, for review. What `tools.default: review` demands is compared with `tools`."""

from collections.abc import Iterator
from typing import Self

from msgspec.structs import replace

from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.toolnames import Tool, restricts, tool_of
from replaygate.model.trace import Message, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import ApprovalsOptions
from replaygate.review.base.scoped import ScopedSection
from replaygate.review.base.section import Certainty, Entry, Gap, Note, on_tools, tool_entry
from replaygate.review.examples import Example, calling
from replaygate.review.regex_samples import texts_matching
from replaygate.review.wording import tool_words


class ApprovalsSection(ScopedSection[ApprovalsOptions]):
    name = "approvals"
    fields = ("tools", "user_says", "require_binding")
    absent = ApprovalsOptions(tools=())

    def gaps(self, other: Self) -> Iterator[Gap]:
        yield from self.scope_gaps(other)
        tool = other.callable_tool(self.scope, other.scope)
        if tool is None and "review" == self.tools.default == other.tools.default:
            tool = other.callable_tool(outside=[*self.tools.allow, *other.tools.allow])
        yield from self.inner_gaps(other, tool or other.example_tool())

    def scope_gaps(self, other: Self) -> Iterator[Gap]:
        # Under `default: review`, a tool that is not listed still needs approval.
        is_judged = other.policy.judge is not None and other.policy.judge.unlisted
        is_reviewed = other.tools.default == "review" and not is_judged
        listed = [[*other.tools.allow, *other.tools.deny]] if is_reviewed else []
        for glob, tool in self.lost_tools(other, self.scope, other.scope, *listed).items():
            what = f"a call of {tool_words(glob, tool)} without approval"
            explains = on_tools(self.at().covers, [glob], other.scope)
            yield Gap(self.at_tool(glob), what, [calling(tool)], explains)

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs = self.options, other.options

        # These settings also apply to the calls that need approval only because their row says so.
        is_own = self._demands(tool) and other._demands(tool)
        call = calling(tool) if is_own else replace(calling(tool), approval_required=[tool])
        noun = "a call" if is_own else "a call in a row's expect.approval_required"

        def still_demanded(found: Finding, _: Trace) -> bool:
            return found.code == "approval_missing" and (not is_own or other._demands(found.tool or ""))

        if mine.require_binding and not theirs.require_binding:
            what = f"{noun} whose approval does not name it and its arguments"
            examples = [replace(call, approval_token="approved")]
            yield Gap(self.at("require_binding"), what, examples, still_demanded)
        if theirs.user_says is not None and theirs.user_says != mine.user_says and not theirs.require_binding:
            what = f"{noun} whose only approval is a human message that matches {theirs.user_says}"
            examples = [replace(call, user=text) for text in texts_matching(theirs.user_says)]
            certainty: Certainty = "certain" if mine.user_says is None else "unknown"
            yield Gap(self.at("user_says"), what, examples, still_demanded, certainty)

    def _demands(self, tool: Tool) -> bool:
        return restricts(self.options.tools, tool) or self.tools.standing(tool) == "review"

    def make_valid(self, example: Example) -> Example:
        unapproved = [call for call in example.calls if self._demands(call.name)]
        return replace(example, approvals=[{"tool": c.name, "arguments": c.arguments} for c in unapproved])

    def dead_entries(self) -> Iterator[Note]:
        yield from self.dead_tools()
        if self.options.require_binding and self.options.user_says is not None:
            yield Note(self.at("user_says"), "approves nothing while require_binding is true")

    def entries(self) -> Iterator[Entry]:
        for glob in dict.fromkeys(self.scope):
            yield tool_entry(self.at_tool(glob), glob, self.at().covers)
        if self.options.user_says is not None:
            yes = Pattern(self.options.user_says)
            yield Entry(self.at("user_says"), lambda trace: self._is_approved_in_words(trace, yes))

    def _is_approved_in_words(self, trace: Trace, yes: Pattern) -> bool:
        said = None
        for event in trace.events:
            if isinstance(event, Message):
                said = event.text if event.role == "user" else said
            elif event.number and said is not None and self._may_demand(tool_of(event)) and yes.is_in(said):
                return True
        return False

    def _may_demand(self, tool: Tool) -> bool:
        by_rule = (rule.needs_approval and restricts(rule.tools, tool) for rule in self.policy.rules)
        return self._demands(tool) or any(by_rule)
