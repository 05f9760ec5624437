"""Compiles a policy once, and judges traces with it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from replaygate.checks.base import CallCheck, Check, undecidable
from replaygate.checks.registry import compile_checks
from replaygate.checks.secrets import SecretsCheck
from replaygate.checks.unread_commands import UnreadCommands
from replaygate.errors import PolicyError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.toolnames import Tool, tool_of
from replaygate.inspectors.tree import flatten
from replaygate.masking import masked_verdict
from replaygate.memo import memoized
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding, Verdict
from replaygate.policy.loading import read_policy
from replaygate.policy.resolved import ResolvedPolicy

_CALLS_PER_PASS = 24
_FEW_CALLS = 6

_CallChecks = list[tuple[Check, CallCheck]]


class _Plan(Struct):
    """The checks that apply to one tool."""

    call_checks: _CallChecks
    watchers: list[Check]
    may_hide_commands: bool


class Gate:
    """A compiled policy. Raises PolicyError with every mistake in it."""

    def __init__(self, policy: ResolvedPolicy) -> None:
        self.policy = policy
        self.checks = list(compile_checks(policy))
        if mistakes := policy.mistakes + [mistake for check in self.checks for mistake in check.mistakes]:
            raise PolicyError(mistakes)
        self._always = [check for check in self.checks if check.watches_all]
        self._unread_commands = UnreadCommands(policy)
        self._plan = memoized(self._make_plan)

    @classmethod
    def load(cls, where: str | os.PathLike[str]) -> "Gate":
        return cls(read_policy(where))

    @cached_property
    def scanner(self) -> SecretScanner:
        """For masking, which does not depend on whether the policy checks secrets."""
        if self.policy.personal_data is not None:
            from replaygate.checks.personal_data import masking_scanner

            return masking_scanner(self.policy)
        return next((c.scanner for c in self.checks if isinstance(c, SecretsCheck)), None) or SecretScanner()

    def judge(self, trace: Trace, *, steps: bool = False) -> Verdict:
        return masked_verdict(trace, self.findings(trace), self.scanner, steps=steps)

    def findings(self, trace: Trace) -> list[Finding]:
        """Not masked, and so never to be shown: `judge` gives what can be."""
        found: list[Finding] = []
        watching = set(self._always)
        for call in trace.calls:
            plan = self._plan(tool_of(call))
            watching.update(plan.watchers)
            found += _in_call(call, plan.call_checks)
        for check in self.checks:
            if check in watching or _has_row_checks(trace):
                found += check.judge_trace(trace) or ()
        return _in_order(found)

    def findings_of_many(
        self, traces: Sequence[Trace], unread: set[str] | None = None
    ) -> dict[int, list[Finding]]:
        """What `findings` gives, by the index of each trace that has any.

        It is quicker, as a check clears many calls of a tool in one pass, and runs on all traces in a row.
        `unread` gains the name of each tool that was given a command which no check reads.
        """
        by_tool: defaultdict[Tool, tuple[list[Call], list[int]]] = defaultdict(lambda: ([], []))
        with_row_checks = []
        for index, trace in enumerate(traces):
            for call in trace.calls:
                of_tool, trace_indexes = by_tool[call.name if call.server is None else tool_of(call)]
                of_tool.append(call)
                trace_indexes.append(index)
            if trace.expect is not None or trace.egress_domain is not None:
                with_row_checks.append(index)
        found: defaultdict[int, list[Finding]] = defaultdict(list)
        every = range(len(traces))
        watched = {check: set(every if check.watches_all else with_row_checks) for check in self.checks}
        for tool, (of_tool, trace_indexes) in by_tool.items():
            plan = self._plan(tool)
            keys: set[str] | None = set() if plan.may_hide_commands else None
            for index, checks in _suspect_calls(of_tool, plan.call_checks, 0, _CALLS_PER_PASS, keys):
                found[trace_indexes[index]] += _in_call(of_tool[index], checks)
            if keys and unread is not None and self._unread_commands.are_in(tool, of_tool, keys):
                unread.add(of_tool[0].name)
            for check in plan.watchers:
                watched[check].update(trace_indexes)
        for check, chosen in watched.items():
            results = check.judge_traces([traces[index] for index in chosen])
            for index, hits in zip(chosen, results, strict=True):
                if hits:
                    found[index] += hits
        return {index: _in_order(hits) for index, hits in found.items() if hits}

    def _make_plan(self, tool: Tool) -> _Plan:
        call_checks = [(check, run) for check in self.checks if (run := check.for_tool(tool))]
        watchers = [check for check in self.checks if check.watches(tool)]
        return _Plan(call_checks, watchers, self._unread_commands.may_be_in(tool))


def _has_row_checks(trace: Trace) -> bool:
    """The row itself gives the checks something to judge, whichever tools it calls."""
    return trace.expect is not None or trace.egress_domain is not None


def _suspect_calls(
    calls: list[Call], checks: _CallChecks, first: int, size: int, keys: set[str] | None = None
) -> Iterator[tuple[int, _CallChecks]]:
    """The index of each call that some checks cannot clear, found in ever smaller groups.

    `keys` gains the keys of all the calls.
    """
    for start in range(0, len(calls), size):
        group = calls[start : start + size]
        leaves = flatten(*[call.arguments for call in group])
        if keys is not None:
            keys |= leaves.keys
        uncleared = [(check, run) for check, run in checks if not check.clears(group, leaves)]
        if not uncleared and not leaves.trouble:
            continue
        if len(group) > _FEW_CALLS:
            yield from _suspect_calls(group, uncleared, first + start, _FEW_CALLS)
        else:
            yield from ((first + start + index, uncleared) for index in range(len(group)))


def _in_call(call: Call, checks: _CallChecks) -> list[Finding]:
    leaves = flatten(call.arguments)
    found = [undecidable(call, leaves.trouble, None)] if leaves.trouble else []
    for _, check in checks:
        if hits := check(call, leaves):
            found += hits
    return found


def _in_order(found: list[Finding]) -> list[Finding]:
    """By call, whatever the order of its keys. What both the policy and the row forbid is one finding."""
    if len(found) < 2:
        return found
    distinct: dict[object, Finding] = {}
    for index, each in enumerate(found):
        distinct.setdefault((each.call, each.argument, each.identity) if each.call else index, each)
    return sorted(distinct.values(), key=lambda hit: (not hit.call, hit.call, hit.code, hit.argument or ""))
