"""What every section tells a reviewer.

A section answers one question, `gaps(other)`: what does this policy stop that the other may pass?
Asked of OLD it gives the loosenings, and asked of NEW the tightenings.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar

from msgspec import Struct

from replaygate.checks.tools import tools_options
from replaygate.inspectors.globs import first_match, in_scope
from replaygate.model.trace import Json, Trace
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.policy.document import Node
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.globsets import find_name
from replaygate.review.sections.examples import Example

EVERY_TOOL = ("*",)

Result = TypeVar("Result")
Certainty: TypeAlias = Literal["certain", "unknown"]
"""Unless an example confirms it, an `unknown` gap is unclassified."""
Explains: TypeAlias = Callable[[Finding, Trace], bool]


class Setting(NamedTuple):
    """The arguments of `ResolvedPolicy.line`."""

    section: str
    key: str | None = None
    item: str | None = None

    def __str__(self) -> str:
        return self.section + (f".{self.key}" if self.key else "") + (f"[{self.item}]" if self.item else "")


class Gap(Struct):
    """Something that one policy stops and the other may pass."""

    setting: Setting
    what: str
    """A noun phrase, as in "a call of db.drop"."""
    examples: Sequence[Example] = ()
    """Guesses. Only one that both policies have been run on is ever shown."""
    explains: Explains | None = None
    """Whether a finding is of the kind that falls in this gap. None if no trace could show it."""
    certainty: Certainty = "certain"
    recodes: str | None = None
    """The code given to some calls that the other policy stops too, but under another code."""


class Remark(NamedTuple):
    setting: Setting
    text: str


class Entry(NamedTuple):
    """One line of a coverage report."""

    setting: Setting
    is_reached: Callable[[Trace], bool]
    is_tripped_by: Explains | None = None
    """None for an entry that only lets things through."""


class Section:
    """One section of one policy, which may lack it."""

    name: ClassVar[str]
    settings: ClassVar[Sequence[str]]
    """The keys whose changes `gaps` and `rewordings` account for. A change of any other is unclassified."""

    def __init__(self, policy: ResolvedPolicy) -> None:
        self.policy = policy
        self.is_present = self.name in policy.settings
        self.tools = tools_options(policy)

    def gaps(self, other: Self) -> Iterable[Gap]:
        raise NotImplementedError

    def rewordings(self, other: Self) -> Iterable[Remark]:
        """Changes, from this policy to the other, that show in reports but alter no verdict."""
        return ()

    def dead_entries(self) -> Iterable[Remark]:
        return ()

    def entries(self) -> Iterable[Entry]:
        return ()

    def satisfied(self, example: Example) -> Example:
        """The example with whatever this section demands of an ordinary call."""
        return example

    def at(self, key: str | None = None, item: str | None = None) -> Setting:
        return Setting(self.name, key, item)

    def line(self, setting: Setting) -> PolicyLine | None:
        """Where the policy has this very setting written."""
        node: Node | None = self.policy.root
        for step in setting:
            node = node.child(step) if node and step is not None else node
        return None if node is None else self.policy.line(*setting)

    @property
    def rule_ids(self) -> list[str]:
        return [rule["id"] for rule in self.policy.settings.get("rules", ())]

    @property
    def excused(self) -> list[str]:
        """The codes, failures and rule ids that waivers and noisy entries name."""
        settings = self.policy.settings
        waived = [waiver["code"] for waiver in settings.get("waivers", ())]
        return [*waived, *settings.get("regression", {}).get("noisy", ())]

    def excuses(self, code: str) -> bool:
        return any(entry.partition(":")[0] == code for entry in self.excused)

    def callable_tool(self, *within: Sequence[str], outside: Sequence[str] = ()) -> str | None:
        """Such a tool that the policy lets an agent call. A made-up call seldom suits a `deny_when`."""
        within, outside = (self._allowed, *within), [*outside, *self.tools.deny]
        rules = self.policy.settings.get("rules", ())
        awkward = [glob for rule in rules if "deny_when" in rule for glob in rule.get("tools", ())]
        plain = find_name(within, [*outside, *awkward]) if awkward else None
        return plain or find_name(within, outside)

    @cached_property
    def _allowed(self) -> list[str]:
        """Those that the policy spells out come first, as they make the best examples."""
        allowed = sorted(self.tools.allow, key=lambda glob: "*" in glob)
        return allowed if self.tools.default == "deny" else [*allowed, *EVERY_TOOL]

    def lost_tool(self, other: Self, *within: Sequence[str], outside: Sequence[str]) -> str | None:
        """A tool that a check no longer covers, unless the same edit stops all such tools from being called.

        One that neither policy allows counts: a policy that extends this one may allow it.
        """
        if (tool := other.callable_tool(*within, outside=outside)) is not None:
            return tool
        if self.callable_tool(*within, outside=outside) and not other.excuses("tool_not_allowed"):
            return None
        return find_name(within, outside)

    def lost_tools(self, other: Self, globs: Sequence[str], kept: Sequence[str]) -> dict[str, str]:
        """A lost tool for each glob that has one."""
        found = {glob: self.lost_tool(other, [glob], outside=kept) for glob in globs}
        return {glob: tool for glob, tool in found.items() if tool is not None}

    def dead_tools(self, globs: Sequence[str] | None) -> Iterator[Remark]:
        for glob in globs or ():
            if self.callable_tool([glob]) is None:
                yield Remark(self.at("tools", glob), "names no tool that the policy allows")

    def variant(self, **sections: Json) -> ResolvedPolicy:
        """The policy with other sections. None takes one away."""
        policy = copy.copy(self.policy)
        policy.settings = {
            key: value for key, value in (policy.settings | sections).items() if value is not None
        }
        return policy


def scope_of(globs: Sequence[str] | None) -> Sequence[str]:
    return EVERY_TOOL if globs is None else globs


def tool_words(glob: str, tool: str) -> str:
    if glob == tool:
        return tool
    return f"a tool such as {tool}" if glob == "*" else f"{glob} (such as {tool})"


def listed(items: Iterable[str], limit: int = 8) -> str:
    names = list(dict.fromkeys(items))
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def from_entry(*settings: Setting) -> Explains:
    """Findings that cite one of these settings, or something under it."""
    names = set(map(str, settings))
    prefixes = tuple(f"{each}{mark}" for each in settings if each.item is None for mark in ".[")
    return lambda found, _: (
        found.policy is not None and (found.policy.entry in names or found.policy.entry.startswith(prefixes))
    )


def exactly(setting: Setting) -> Explains:
    return lambda found, _: found.policy is not None and found.policy.entry == str(setting)


def on_tools(explains: Explains, within: Sequence[str], outside: Sequence[str] = ()) -> Explains:
    return lambda found, trace: (
        explains(found, trace)
        and in_scope(within, found.tool or "")
        and first_match(outside, found.tool or "") is None
    )


def calls_any(globs: Sequence[str] | None) -> Callable[[Trace], bool]:
    return lambda trace: any(in_scope(globs, call.name) for call in trace.calls)


def once_per_trace(read: Callable[[Trace], Result]) -> Callable[[Trace], Result]:
    """Many entries ask the same of one trace in turn, so only the latest answer is kept."""
    latest: list[tuple[Trace, Result]] = []

    def remembered(trace: Trace) -> Result:
        if not latest or latest[0][0] is not trace:
            latest[:] = [(trace, read(trace))]
        return latest[0][1]

    return remembered
