"""`rules`: what a conversation as a whole must keep to. Each condition has a module here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from replaygate.checks.base import Check
from replaygate.checks.rules.rule import NumberedCalls, Rule
from replaygate.inspectors.toolnames import Tool, tool_of
from replaygate.memo import memoized
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import CONDITIONS, RuleOptions

if TYPE_CHECKING:
    from replaygate.checks.rules.when import When


class RulesCheck(Check):
    def prepare(self) -> None:
        self._whens: dict[str, When] = {}
        self.rules = list(self._compile())
        self._rules_for = memoized(self._indexes_of_rules)
        self.watches_all = not all(rule.is_about_calls for rule in self.rules)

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
            key = given[0]
            try:
                rule = compile_rule(options, self.policy)
                key = "when"
                if when := compile_when(rule):
                    self._whens[rule.id] = when
                yield rule
            except ValueError as error:
                self.note_mistake(f"{key} of the rule `{options.id}` {error}", "rules", index, key)

    def _indexes_of_rules(self, tool: Tool) -> set[int]:
        return {index for index, rule in enumerate(self.rules) if rule.applies_to(tool)}

    def watches(self, tool: Tool) -> bool:
        return bool(self._rules_for(tool))

    def judge_trace(self, trace: Trace) -> list[Finding]:
        return self.judge_traces([trace])[0]

    def judge_traces(self, traces: Sequence[Trace]) -> list[list[Finding]]:
        """Rule by rule, which keeps each rule's code in the processor's cache."""
        found: list[list[Finding]] = [[] for _ in traces]
        numbered: dict[int, NumberedCalls] = {}
        for rule, watched in zip(self.rules, self._traces_by_rule(traces), strict=True):
            when = self._whens.get(rule.id)
            for index in watched if when or len(watched) < 2 else rule.suspects(watched):
                trace = traces[index]
                if index not in numbered:
                    numbered[index] = _numbered_calls(trace)
                found[index] += _findings(rule, when, trace, numbered[index])
        return found

    def _traces_by_rule(self, traces: Sequence[Trace]) -> list[dict[int, Trace]]:
        """For each rule, the traces that it may find something in, by their index."""
        by_tool: defaultdict[Tool, dict[int, Trace]] = defaultdict(dict)
        for index, trace in enumerate(traces):
            for call in trace.calls:
                by_tool[call.name if call.server is None else tool_of(call)][index] = trace
        by_rule = [{} if rule.is_about_calls else dict(enumerate(traces)) for rule in self.rules]
        for tool, callers in by_tool.items():
            for number in self._rules_for(tool):
                by_rule[number] |= callers
        return by_rule


def _numbered_calls(trace: Trace) -> NumberedCalls:
    return [(step, event) for step, event in enumerate(trace.events) if type(event) is Call]


def _findings(rule: Rule[Any], when: "When | None", trace: Trace, calls: NumberedCalls) -> Iterable[Finding]:
    if trace.is_live and not rule.judges_live_calls:
        return ()
    hits: Iterable[Finding]
    if not trace.has_history and (unknown := _lacking_history(rule, when, trace, calls)):
        hits = unknown
    else:
        hits = when.findings(trace, calls) if when else rule.findings(trace, calls, rule.covers)
    return [replace(hit, status="warning") for hit in hits] if rule.options.severity == "warn" else hits


def _lacking_history(
    rule: Rule[Any], when: "When | None", trace: Trace, calls: NumberedCalls
) -> list[Finding]:
    """For a live call that came alone. One that `when` leaves out needs no history."""
    if when is not None and when.expression.needs_history:
        needing = list(filter(rule.covers, trace.calls))
    elif when is not None and rule.needs_history:
        needing = [each.call for each in when.outcomes(trace, calls) if each.is_true or each.error]
    else:
        needing = list(filter(rule.covers, trace.calls)) if rule.needs_history else []
    reason = f"the rule `{rule.id}` needs the conversation so far, and no `context` was given"
    return [rule.undecidable(call, reason) for call in needing]


def compile_rule(options: RuleOptions, policy: ResolvedPolicy) -> Rule[Any]:
    """Raises ValueError."""
    return rule_class(options.conditions[0])(options, policy)


def compile_when(rule: Rule[Any]) -> "When | None":
    """Raises ValueError. CEL is imported only for a rule that has a `when`."""
    if rule.options.when is None:
        return None
    from replaygate.checks.rules.when import When

    return When(rule.options.when, rule)


def rule_class(condition: str) -> type[Rule[Any]]:
    """The condition `max_calls` has `MaxCalls`, in `max_calls.py`, which is imported only when it is used."""
    module = import_module(f"{__name__}.{condition}")
    rule: type[Rule[Any]] = getattr(module, condition.title().replace("_", ""))
    return rule
