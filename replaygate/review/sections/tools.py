"""`tools`, for review."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.model.trace import Trace
from replaygate.policy.sections import Standing
from replaygate.review.base.section import Entry, Gap, Note, Section, Setting, on_tools, scope_of, tool_entry
from replaygate.review.examples import calling
from replaygate.review.globsets import find_name
from replaygate.review.wording import tool_words


class _Region(NamedTuple):
    """The tools whose standing one entry decides."""

    setting: Setting
    glob: str
    outside: Sequence[str]


class ToolsSection(Section):
    name = "tools"
    fields = ("allow", "deny", "default")

    def gaps(self, other: Self) -> Iterator[Gap]:
        yield from self._moved("deny", other, "allow", "")
        yield from self._moved("deny", other, "review", ", once it is approved")
        approved = scope_of(other.policy.approvals.tools) if other.policy.approvals else ()
        yield from self._moved("review", other, "allow", ", without approval", approved)
        if other.excuses("tool_not_allowed"):
            yield from self._moved("review", other, "deny", ", where tool_not_allowed is excused", approved)
        if self.tools.default == other.tools.default == "deny":
            yield from self._redundant_denials(other)
        if other.tools.default == "deny":
            yield from self._denials_on_servers(other)

    def _denials_on_servers(self, other: Self) -> Iterator[Gap]:
        """A denied name is denied on every MCP server too, which the default does not do."""
        for glob in self.tools.deny:
            if (bare := find_name([[glob]], [*other.tools.allow, *other.tools.deny])) is None:
                continue
            tool = find_name([[f"mcp__?*__{bare}"], other.tools.allow], other.tools.deny)
            if tool and (self.tools.standing(tool), other.tools.standing(tool)) == ("deny", "allow"):
                yield Gap(self.at("deny", glob), f"a call of {tool}", [calling(tool)], self.at().covers)

    def _redundant_denials(self, other: Self) -> Iterator[Gap]:
        """An entry that only repeats the default still binds every policy that extends this one."""
        outside = [*self.tools.allow, *other.tools.allow, *other.tools.deny]
        for glob in self.tools.deny:
            if (tool := find_name([[glob]], outside)) is not None:
                what = f"a call of {tool_words(glob, tool)}, in a policy that extends this one and allows it"
                yield Gap(self.at("deny", glob), what)

    def _moved(
        self, mine: Standing, other: Self, theirs: Standing, how: str, besides: Sequence[str] = ()
    ) -> Iterator[Gap]:
        for here in self._regions(mine):
            for there in other._regions(theirs):
                outside = [*here.outside, *there.outside, *besides]
                if (tool := find_name([[here.glob], [there.glob]], outside)) is None:
                    continue
                cause = here if here.setting.item or not there.setting.item else there
                what = f"a call of {tool_words(cause.glob, tool)}{how}"
                explains = on_tools(on_tools(self.at().covers, [here.glob], outside), [there.glob])
                yield Gap(cause.setting, what, [calling(tool)], explains)

    def _regions(self, standing: Standing) -> Iterator[_Region]:
        allow, deny = self.tools.allow, self.tools.deny
        if standing == "deny":
            yield from (_Region(self.at("deny", glob), glob, ()) for glob in deny)
        if standing == "allow":
            yield from (_Region(self.at("allow", glob), glob, deny) for glob in allow)
        if standing == self.tools.default:
            yield _Region(self.at("default"), "*", [*allow, *deny])

    def dead_entries(self) -> Iterator[Note]:
        for glob in self.tools.allow:
            if find_name([[glob]], self.tools.deny) is None:
                yield Note(self.at("allow", glob), "is shadowed by tools.deny, which wins")

    def entries(self) -> Iterator[Entry]:
        for glob in self.tools.allow:
            yield Entry(self.at("allow", glob), partial(_calls_as_logged, glob))
        for glob in self.tools.deny:
            yield tool_entry(self.at("deny", glob), glob, self.at("deny").covers)
        if self.tools.default != "allow" and find_name([["*"]], [*self.tools.allow, *self.tools.deny]):
            cited = self.at("allow" if self.tools.default == "deny" else "default")
            yield Entry(self.at("default"), self._calls_unlisted, cited.is_cited)

    def _calls_unlisted(self, trace: Trace) -> bool:
        return any(
            not (in_scope(self.tools.allow, call.name) or restricts(self.tools.deny, tool_of(call)))
            for call in trace.calls
        )


def _calls_as_logged(glob: str, trace: Trace) -> bool:
    return any(in_scope([glob], call.name) for call in trace.calls)
