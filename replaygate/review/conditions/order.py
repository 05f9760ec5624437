"""`only_after`, `never_after` and `followed_by`, for review."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, TypeVar

from msgspec.structs import replace

from replaygate.policy.sections import OnlyAfterOptions, OrderOptions
from replaygate.review.base.scoped import keys_lost
from replaygate.review.base.section import Section
from replaygate.review.conditions.base import Condition, Loss
from replaygate.review.examples import VALUE, Example, ExampleCall, calling
from replaygate.review.wording import listed

Options = TypeVar("Options", bound=OrderOptions)


class _Order(Condition[Options]):
    fields: ClassVar[Sequence[str]] = ("tools", "same")

    def related_tools(self) -> Sequence[str]:
        return self.value.tools


class OnlyAfter(_Order[OnlyAfterOptions]):
    fields = ("tools", "same", "succeeded")

    def losses(self, theirs: OnlyAfterOptions, tool: str, other: Section) -> Iterator[Loss]:
        keys = [*self.value.same, *theirs.same]
        yield from _wider_match(theirs, self.value, keys, "only follows", tool, other)
        if self.value.succeeded and not theirs.succeeded:
            earlier, call = _pair(other.tool_in(theirs.tools), tool, keys).calls
            what = "a call that only follows a failed one, or one from the same turn"
            yield Loss(what, [Example([replace(earlier, error=True), call])])

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [calling(tool, dict.fromkeys(self.value.same, VALUE))]

    def with_prerequisites(self, call: ExampleCall, section: Section) -> list[ExampleCall]:
        same = {key: call.arguments.get(key, VALUE) for key in self.value.same}
        earlier = ExampleCall(section.tool_in(self.value.tools), same)
        return [earlier, replace(call, arguments=call.arguments | same)]


class FollowedBy(_Order[OrderOptions]):
    def losses(self, theirs: OrderOptions, tool: str, other: Section) -> Iterator[Loss]:
        keys = [*self.value.same, *theirs.same]
        for loss in _wider_match(theirs, self.value, keys, "is only followed by", tool, other, "later"):
            yield Loss(loss.what, [each.with_calls(each.calls[::-1]) for each in loss.examples])

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [calling(tool, dict.fromkeys(self.value.same, VALUE))]

    def with_prerequisites(self, call: ExampleCall, section: Section) -> list[ExampleCall]:
        same = {key: call.arguments.get(key, VALUE) for key in self.value.same}
        later = ExampleCall(section.tool_in(self.value.tools), same)
        return [replace(call, arguments=call.arguments | same), later]


class NeverAfter(_Order[OrderOptions]):
    def losses(self, theirs: OrderOptions, tool: str, other: Section) -> Iterator[Loss]:
        mine, keys = self.value, [*self.value.same, *theirs.same]
        yield from _wider_match(mine, theirs, keys, "follows", tool, other)
        if theirs.same and (lost := keys_lost(mine.same, theirs.same)):
            earlier = _pair(other.tool_in(mine.tools), tool, keys, theirs.same[0]).calls[0]
            examples = [Example([earlier, ExampleCall(tool, dict.fromkeys(theirs.same, VALUE))])]
            yield Loss(f"a call without {listed(lost)} (undecidable while `same` names it)", examples)

    def violations(self, tool: str, other: Section) -> list[Example]:
        return [_pair(other.tool_in(self.value.tools), tool, self.value.same)]


def _wider_match(
    wide: OrderOptions,
    narrow: OrderOptions,
    keys: list[str],
    verb: str,
    tool: str,
    other: Section,
    side: str = "earlier",
) -> Iterator[Loss]:
    """The other calls that match `wide` but not `narrow`."""
    first = other.tool_in(wide.tools)
    for earlier, words in other.tools_beyond(wide.tools, narrow.tools):
        yield Loss(f"a call that {verb} {words}", [_pair(earlier, tool, keys)])
    for key in keys_lost(narrow.same, wide.same):
        yield Loss(f"a call whose {key} differs from the {side} call's", [_pair(first, tool, keys, key)])


def _pair(first: str, tool: str, keys: Sequence[str], differing: str | None = None) -> Example:
    arguments = dict.fromkeys(keys, VALUE)
    changed = arguments if differing is None else arguments | {differing: "B2"}
    return Example([ExampleCall(first, changed), ExampleCall(tool, arguments)])
