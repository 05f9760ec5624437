"""What every section tells a reviewer.

A section answers one question, `gaps(other)`: what does this policy stop that the other may pass?
Asked of OLD it gives the loosenings, and asked of NEW the tightenings.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar

from msgspec import Struct

from replaygate.inspectors.globs import first_match, in_scope
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.document import Node
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.examples import Example
from replaygate.review.globsets import find_name, instance
from replaygate.review.wording import tool_words

EVERY_TOOL = ("*",)

Result = TypeVar("Result")
Globs: TypeAlias = Sequence[str]
Certainty: TypeAlias = Literal["certain", "unknown"]
"""Unless an example confirms it, an `unknown` gap is unclassified."""
FindingFilter: TypeAlias = Callable[[Finding, Trace], bool]
TraceFilter: TypeAlias = Callable[[Trace], bool]


class Setting(NamedTuple):
    """The arguments of `ResolvedPolicy.line`."""

    section: str
    key: str | None = None
    item: str | None = None

    def __str__(self) -> str:
        return self.section + (f".{self.key}" if self.key else "") + (f"[{self.item}]" if self.item else "")

    def is_cited(self, found: Finding, _: Trace) -> bool:
        return found.policy is not None and found.policy.entry == str(self)

    def covers(self, found: Finding, _: Trace) -> bool:
        """Whether the finding cites this section or key, or anything under it."""
        return found.policy is not None and f"{found.policy.entry}.".startswith((f"{self}.", f"{self}["))


class Gap(Struct):
    """Something that one policy stops and the other may pass."""

    setting: Setting
    what: str
    """A noun phrase, as in "a call of db.drop"."""
    examples: Sequence[Example] = ()
    """Unconfirmed. An example is shown only after both policies have judged it."""
    explains: FindingFilter | None = None
    """Whether a finding is of the kind that falls in this gap. None if no trace could show it."""
    certainty: Certainty = "certain"
    new_code: str | None = None
    """The code given to some calls that the other policy stops too, but under another code."""


class Note(NamedTuple):
    setting: Setting
    text: str


class Entry(NamedTuple):
    """One line of a coverage report."""

    setting: Setting
    is_reached: TraceFilter
    is_tripped_by: FindingFilter | None = None
    """None for an entry that only lets things through."""


class Section:
    """One section of one policy, which may lack it."""

    name: ClassVar[str]
    fields: ClassVar[Sequence[str]]
    """The keys whose changes `gaps` and `rewordings` account for. A change of any other is unclassified."""

    def __init__(self, policy: ResolvedPolicy) -> None:
        self.policy = policy
        self.is_present = getattr(policy, self.name) is not None
        self.tools = policy.tools

    def gaps(self, other: Self) -> Iterable[Gap]:
        raise NotImplementedError

    def rewordings(self, other: Self) -> Iterable[Note]:
        """Changes, from this policy to the other, that show in reports but alter no verdict."""
        return ()

    def dead_entries(self) -> Iterable[Note]:
        return ()

    def entries(self) -> Iterable[Entry]:
        return ()

    def make_valid(self, example: Example) -> Example:
        """Adds to the example whatever this section requires of every call."""
        return example

    def at(self, key: str | None = None, item: str | None = None) -> Setting:
        return Setting(self.name, key, item)

    def line(self, setting: Setting) -> PolicyLine | None:
        """The line where the policy writes exactly this setting. None if it does not."""
        node: Node | None = self.policy.root
        for step in setting:
            node = node.child(step) if node and step is not None else node
        return None if node is None else self.policy.line(*setting)

    def nearest_line(self, setting: Setting) -> PolicyLine:
        return self.line(setting) or self.policy.line(*setting)

    @property
    def rule_ids(self) -> list[str]:
        return [rule.id for rule in self.policy.rules]

    @property
    def excused(self) -> list[str]:
        """The codes, failures and rule ids that waivers and noisy entries name."""
        return [*(waiver.code for waiver in self.policy.waivers), *self.policy.regression.noisy]

    def excuses(self, code: str) -> bool:
        return any(entry.partition(":")[0] == code for entry in self.excused)

    def callable_tool(self, *within: Globs, outside: Globs = ()) -> str | None:
        """A tool in each of `within` and not in `outside` that the policy lets an agent call.

        One without a `deny_when` is preferred, since an expression seldom accepts made-up arguments.
        """
        within, outside = (self._allowed, *within), [*outside, *self.tools.deny]
        with_expression = [glob for rule in self.policy.rules if rule.deny_when for glob in rule.tools or ()]
        plain = find_name(within, [*outside, *with_expression]) if with_expression else None
        return plain or find_name(within, outside)

    def tool_in(self, globs: Globs) -> str:
        """A tool that matches the globs, and one that can be called if there is one."""
        return self.callable_tool(globs) or instance(globs[0])

    def tools_beyond(self, globs: Globs, others: Globs) -> Iterator[tuple[str, str]]:
        """For each glob that matches more than `others` do, such a tool and words for it."""
        for glob in dict.fromkeys(globs):
            tool = self.callable_tool([glob], outside=others) or find_name([[glob]], others)
            if tool is not None:
                yield tool, tool_words(glob, tool)

    @cached_property
    def _allowed(self) -> list[str]:
        """Those that the policy spells out come first, as they make the best examples."""
        allowed = sorted(self.tools.allow, key=lambda glob: "*" in glob)
        return allowed if self.tools.default == "deny" else [*allowed, *EVERY_TOOL]

    def _lost_tool(self, other: Self, *within: Globs, outside: Globs) -> str | None:
        """A tool that a check no longer covers, unless the same edit stops all such tools from being called.

        One that neither policy allows counts: a policy that extends this one may allow it.
        """
        if (tool := other.callable_tool(*within, outside=outside)) is not None:
            return tool
        if self.callable_tool(*within, outside=outside) and not other.excuses("tool_not_allowed"):
            return None
        return find_name(within, outside)

    def lost_tools(self, other: Self, globs: Globs, kept: Globs, *within: Globs) -> dict[str, str]:
        """A lost tool for each glob that has one."""
        found = {glob: self._lost_tool(other, [glob], *within, outside=kept) for glob in globs}
        return {glob: tool for glob, tool in found.items() if tool is not None}


def scope_of(globs: Globs | None) -> Globs:
    return EVERY_TOOL if globs is None else globs


def on_tools(explains: FindingFilter, within: Globs, outside: Globs = ()) -> FindingFilter:
    return lambda found, trace: (
        explains(found, trace)
        and in_scope(within, found.tool or "")
        and first_match(outside, found.tool or "") is None
    )


def calls_any(globs: Globs | None) -> TraceFilter:
    """For a list that restricts tools, and so matches an MCP tool under either spelling."""
    return lambda trace: any(restricts(globs, tool_of(call)) for call in trace.calls)


def tool_entry(setting: Setting, glob: str, explains: FindingFilter) -> Entry:
    """For one glob of a list that restricts tools. `explains` picks out the findings of that list."""

    def is_tripped_by(found: Finding, trace: Trace) -> bool:
        tool = tool_of(trace.calls[found.call - 1]) if found.call else found.tool or ""
        return explains(found, trace) and restricts([glob], tool)

    return Entry(setting, calls_any([glob]), is_tripped_by)


def has_any(read: Callable[[Trace], Iterable[Result]], wanted: Callable[[Result], bool]) -> TraceFilter:
    return lambda trace: any(map(wanted, read(trace)))


def once_per_trace(read: Callable[[Trace], Result]) -> Callable[[Trace], Result]:
    """Caches the result for the latest trace, since the entries of a section all read it in turn."""
    latest: list[tuple[Trace, Result]] = []

    def cached(trace: Trace) -> Result:
        if not latest or latest[0][0] is not trace:
            latest[:] = [(trace, read(trace))]
        return latest[0][1]

    return cached
