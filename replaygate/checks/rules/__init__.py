"""`rules`: what a conversation as a whole must keep to. Each condition has a module here."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any

from replaygate.checks.base import Check
from replaygate.checks.rules.rule import NumberedCalls, Rule
from replaygate.checks.selection import MAX_CACHED
from replaygate.inspectors.toolnames import Tool, tool_of
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import CONDITIONS


class RulesCheck(Check):
    def prepare(self) -> None:
        self.rules = list(self._compile())
        self._rules_for = lru_cache(MAX_CACHED)(self._indexes_of_rules)
        self._about_replies = {index for index, rule in enumerate(self.rules) if not rule.is_about_calls}
        self.watches_all = bool(self._about_replies)

    def _compile(self) -> Iterator[Rule[Any]]:
        first_use: dict[str, int] = {}
        for index, options in enumerate(self.policy.rules):
            if first_use.setdefault(options.id, index) != index:
                first = self.policy.line("rules", options.id)
                self.note_mistake(f"the rule id `{options.id}` is already used at {first}", "rules", index)
            given = options.conditions
            if len(given) != 1:
                choices = ", ".join(CONDITIONS)
                cause = f"has {' and '.join(given)}; split it" if given else f"needs one of {choices}"
                self.note_mistake(f"a rule has one condition. `{options.id}` {cause}", "rules", index)
                continue
            try:
                yield rule_class(given[0])(options, self.policy.line("rules", options.id))
            except ValueError as error:
                self.note_mistake(f"{given[0]} of the rule `{options.id}` {error}", "rules", index, given[0])

    def _indexes_of_rules(self, tool: Tool) -> set[int]:
        return {index for index, rule in enumerate(self.rules) if rule.applies_to(tool)}

    def watches(self, tool: Tool) -> bool:
        return bool(self._rules_for(tool))

    def judge_trace(self, trace: Trace) -> list[Finding]:
        return self.judge_traces([trace])[0]

    def judge_traces(self, traces: Sequence[Trace]) -> list[list[Finding]]:
        """Rule by rule, which keeps each rule's code in the processor's cache."""
        found: list[list[Finding]] = [[] for _ in traces]
        work: list[list[tuple[Trace, NumberedCalls, list[Finding]]]] = [[] for _ in self.rules]
        for trace, findings in zip(traces, found, strict=True):
            calls = [(step, event) for step, event in enumerate(trace.events) if type(event) is Call]
            for index in self._about_replies.union(*map(self._rules_for, map(tool_of, trace.calls))):
                work[index].append((trace, calls, findings))
        for rule, jobs in zip(self.rules, work, strict=True):
            for trace, calls, findings in jobs:
                if trace.has_history or not rule.needs_history:
                    findings += rule.findings(trace, calls)
                else:
                    reason = f"the rule `{rule.id}` needs the conversation so far, and no `context` was given"
                    findings += (rule.undecidable(call, reason) for call in trace.calls if rule.judges(call))
        return found


def rule_class(condition: str) -> type[Rule[Any]]:
    """The condition `max_calls` has `MaxCalls`, in `max_calls.py`, which is imported only when it is used."""
    module = import_module(f"{__name__}.{condition}")
    rule: type[Rule[Any]] = getattr(module, condition.title().replace("_", ""))
    return rule
