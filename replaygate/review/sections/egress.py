"""`egress`, for review. Allow lists compare as the sets of hosts that they admit."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Self

from msgspec.structs import replace

from replaygate.checks.egress import EgressCheck
from replaygate.inspectors.addresses import PRIVATE_RANGES, PRIVATE_SUFFIXES, address_of, is_private
from replaygate.inspectors.hosts import Destination, HostEntry
from replaygate.inspectors.keys import fold
from replaygate.inspectors.toolnames import tool_of
from replaygate.inspectors.tree import flatten
from replaygate.model.trace import Trace
from replaygate.policy.sections import EgressOptions
from replaygate.review.base.scoped import ScopedSection, keys_lost
from replaygate.review.base.section import Entry, FindingFilter, Gap, has_any, once_per_trace
from replaygate.review.examples import Example, calling

_PUBLIC, _PRIVATE = "unlisted.example.net", "10.255.255.1"


class EgressSection(ScopedSection[EgressOptions]):
    name = "egress"
    fields = ("tools", "arguments", "allow", "private")
    absent = EgressOptions(tools=(), private="allow")

    @cached_property
    def _allow(self) -> list[HostEntry]:
        return [HostEntry.parse(entry) for entry in dict.fromkeys(self.options.allow or ())]

    @property
    def violation(self) -> str:
        if self.options.allow is not None:
            return "to a host that is not listed"
        return "to a private address" if self.options.private == "deny" else "to an unreadable address"

    def violating_calls(self, tool: str) -> list[Example]:
        return [calling(tool, {"url": f"https://{host}/"}) for host in (_PUBLIC, _PRIVATE, "{host}")]

    def example_tool(self, *within: Sequence[str]) -> str:
        named = [tool for tool in self.tools.allow if re.search("(?i)http|fetch|web|request", tool)]
        return self.callable_tool(*within, named) or super().example_tool(*within)

    def gaps(self, other: Self) -> Iterator[Gap]:
        if self.is_present and not other.is_present:
            # Whatever its tools, the section also judges candidate.egress_domain and shell commands.
            examples = self.violating_calls(other.example_tool(self.scope))
            examples += [Example(egress_domain=host) for host in (_PUBLIC, _PRIVATE)]
            yield Gap(self.at(), f"a call {self.violation}", examples, self.at().covers)
        else:
            yield from super().gaps(other)

    def inner_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        mine, theirs = self.options, other.options
        if mine.allow is not None and theirs.allow is None:
            what = "a call to any public host"
            yield Gap(self.at("allow"), what, _going_to(_PUBLIC, tool), self.at("allow").is_cited)
        if mine.private == "deny" and theirs.private == "allow":
            how = "" if theirs.allow is None else ", were it not for egress.allow"
            examples, explains = _going_to(_PRIVATE, tool), self.at("private").is_cited
            what = f"a call to a private address{how}"
            yield Gap(self.at("private"), what, examples, explains, new_code="private_network_egress")
        yield from self._entry_gaps(other, tool)
        for key in keys_lost(mine.arguments, theirs.arguments):
            examples = [calling(tool, {key: host}) for host in (_PUBLIC, _PRIVATE)]
            what = f"any destination in the argument {key}"
            yield Gap(self.at("arguments", key), what, examples, self._in_argument(key))

    def _entry_gaps(self, other: Self, tool: str) -> Iterator[Gap]:
        admits = EgressCheck(self.policy).admits
        known = set(self._allow)
        hosts = list(_representative_hosts([*other._allow, *self._allow]))
        for entry in (entry for entry in other._allow if entry not in known):
            lost = (h for h in hosts if entry.covers(h) and not admits(Destination(h, is_private(h))))
            if (host := next(lost, None)) is None:
                continue
            where = host if host == entry.text else f"a host in {entry.text}, such as {host}"
            what = f"a call to {where}{' (private)' if is_private(host) else ''}"
            yield Gap(self.at("allow", entry.text), what, _going_to(host, tool), self._to(entry))

    def _in_argument(self, text: str) -> FindingFilter:
        is_own = self.at().covers
        return lambda found, trace: is_own(found, trace) and fold(text) in fold(found.argument or "")

    def _to(self, entry: HostEntry) -> FindingFilter:
        return lambda found, trace: self.at().covers(found, trace) and entry.covers(found.thing)

    def entries(self) -> Iterator[Entry]:
        hosts_of = once_per_trace(self._hosts_in)
        for entry in self._allow:
            yield Entry(self.at("allow", entry.text), has_any(hosts_of, entry.covers))
        if self.options.allow is not None:
            yield Entry(self.at("allow"), has_any(hosts_of, bool), self.at("allow").is_cited)
        if self.options.private == "deny":
            yield Entry(self.at("private"), has_any(hosts_of, bool), self.at("private").is_cited)

    @cached_property
    def _strictest_check(self) -> EgressCheck:
        """Under an empty allow list, every destination is a finding."""
        return EgressCheck(self.policy.replacing(egress=replace(self.options, allow=())))

    def _hosts_in(self, trace: Trace) -> set[str]:
        found = list(self._strictest_check.judge_trace(trace) or ())
        for call in trace.calls:
            if judge := self._strictest_check.for_tool(tool_of(call)):
                found += judge(call, flatten(call.arguments)) or ()
        return {each.thing for each in found}


def _going_to(host: str, tool: str) -> list[Example]:
    return [calling(tool, {"url": f"https://{host}/"}), Example(egress_domain=host)]


def _representative_hosts(entries: Sequence[HostEntry]) -> Iterator[str]:
    """A host from every region into which these entries and the private ranges cut the set of all hosts."""
    names = {entry.name for entry in entries}
    labels = (f"any{'x' * size}" for size in count())
    label = next(each for each in labels if not any(name.startswith(f"{each}.") for name in names))
    yield from (f"{label}.{each.name}" if each.is_wildcard else each.name for each in entries if each.name)
    yield from (label + suffix for suffix in PRIVATE_SUFFIXES)
    for network in (*(entry.network for entry in entries if entry.network), *PRIVATE_RANGES):
        first, last = int(network.network_address), int(network.broadcast_address)
        for number in (first + 1, first, last, last + 1, first - 1):
            if 0 <= number < 1 << network.max_prefixlen:
                address = address_of(str(type(network.network_address)(number)))
                yield f"[{address}]" if ":" in str(address) else str(address)
