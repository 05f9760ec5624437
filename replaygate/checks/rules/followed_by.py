"""`followed_by`: the call needs a later one."""

from collections.abc import Iterator

from replaygate.checks.rules.order import OrderRule, Others
from replaygate.checks.rules.rule import Covers, NumberedCalls, named, ran
from replaygate.checks.rules.same import Values
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import OrderOptions


class FollowedBy(OrderRule[OrderOptions]):
    permits = True
    needs_history = False
    judges_live_calls = False

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        return super().findings(trace, calls[::-1], lambda call: ran(call) and covers(call))

    def _judge(
        self, call: Call, values: list[Values], others: Others, uncounted: Others
    ) -> Iterator[Finding]:
        missing = [each for each in values if each not in others]
        if values and not missing:
            return
        words = self._same.words
        if missing:
            evidence = [Evidence(f"Looked for a later {self._other_tools}{words(missing[0])}: none ran.")]
        else:
            evidence = [Evidence(f"This call lacks {self._same.listed}, so no later one matches.")]
        if others:
            other, (step, nearest) = next(reversed(others.items()))
            evidence.append(Evidence(f"There was {named(nearest)}{words(other)}.", step))
        yield self.broken(call, f"{call.name} must be followed by {self._other_tools}.", evidence)
