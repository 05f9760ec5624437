"""`deny_when`: a CEL expression that must not be true of a call."""

from collections.abc import Iterable, Iterator, Mapping

from replaygate.checks.rules.cel.evidence import evidence_of
from replaygate.checks.rules.cel.expression import REMEDY, CallExpression
from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding


class DenyWhen(Rule[str]):
    def prepare(self) -> None:
        self._expression = CallExpression(self.condition, self.policy)
        self.needs_history = self._expression.needs_history

    def suspects(self, traces: Mapping[int, Trace]) -> Iterable[int]:
        program = self._expression.program
        if program.reads.keys() != {"args"}:
            return traces
        calls = [(key, call) for key, trace in traces.items() for call in trace.calls if self.covers(call)]
        cleared = program.is_false_of_each([call.arguments for _, call in calls])
        return {key for (key, _), is_clear in zip(calls, cleared, strict=True) if not is_clear}

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        for outcome in self._expression.outcomes(trace, calls, covers, with_history=False):
            call = outcome.call
            if outcome.error is not None:
                reason = f"the rule `{self.id}` cannot be evaluated: {outcome.error}"
                yield self.undecidable(call, reason, remedy=REMEDY)
            elif outcome.is_true:
                evidence = evidence_of(self._expression, outcome, "True for this call")
                yield self.broken(call, f"{call.name} is denied by the rule's condition.", evidence)
