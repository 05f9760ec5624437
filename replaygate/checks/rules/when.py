"""`when`: narrows a rule to the calls for which a CEL expression is true."""

from collections.abc import Iterator
from typing import Any

from replaygate.checks.rules.cel.evidence import evidence_of
from replaygate.checks.rules.cel.expression import REMEDY, CallExpression, Outcome
from replaygate.checks.rules.rule import NumberedCalls, Rule
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding


class When:
    def __init__(self, text: str, rule: Rule[Any]) -> None:
        """Raises ValueError for an expression that cannot be used."""
        self._rule = rule
        self.expression = CallExpression(text, rule.policy)

    def outcomes(self, trace: Trace, calls: NumberedCalls) -> Iterator[Outcome]:
        rule, expression = self._rule, self.expression
        if rule.is_about_calls or expression.reads_a_call:
            return expression.outcomes(trace, calls, rule.covers, with_history=rule.counts_history)
        return iter([expression.at_end(trace, calls)])

    def findings(self, trace: Trace, calls: NumberedCalls) -> list[Finding]:
        """The rule's findings among the chosen calls, and one for each call that may or may not be chosen."""
        rule = self._rule
        outcomes = list(self.outcomes(trace, calls))
        chosen = {id(each.call) for each in outcomes if each.is_true}
        unknown = list(self._undecidable(outcomes))
        if not chosen:
            return unknown
        covers = (lambda call: id(call) in chosen) if rule.is_about_calls else rule.covers
        found = list(rule.findings(trace, calls, covers))
        if found:
            self._add_evidence(found, trace, calls)
        return unknown + found

    def _undecidable(self, outcomes: list[Outcome]) -> Iterator[Finding]:
        """A call in the history is not judged, but leaves the count unknown for those that are."""
        earlier = None
        for each in outcomes:
            call: Call | None = each.call if each.call.number else None
            if call is None and self._rule.is_about_calls:
                earlier = earlier or (each.error and f"for an earlier call, {each.error}")
            elif cause := each.error or (each.is_true and earlier):
                reason = f"`when` of the rule `{self._rule.id}` cannot be evaluated: {cause}"
                yield self._rule.undecidable(call, reason, remedy=REMEDY)

    def _add_evidence(self, found: list[Finding], trace: Trace, calls: NumberedCalls) -> None:
        """A finding about the whole trace gets the first call that made the rule apply."""
        waiting: dict[int | None, list[Finding]] = {}
        for finding in found:
            waiting.setdefault(finding.call, []).append(finding)
        for outcome in self.outcomes(trace, calls):
            if outcome.is_true and (findings := waiting.pop(outcome.call.number, []) + waiting.pop(None, [])):
                evidence = evidence_of(self.expression, outcome, "The rule applies, as this is true")
                for finding in findings:
                    finding.evidence = [*finding.evidence, *evidence]
