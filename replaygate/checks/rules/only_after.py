"""`only_after`: the call needs an earlier one."""

from collections.abc import Iterator

from replaygate.checks.rules.order import OrderRule, Others
from replaygate.checks.rules.rule import named
from replaygate.checks.rules.same import Values
from replaygate.model.trace import Call
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import OnlyAfterOptions


class OnlyAfter(OrderRule[OnlyAfterOptions]):
    permits = True

    def prepare(self) -> None:
        super().prepare()
        self.needs_success = self.condition.succeeded

    def _judge(
        self, call: Call, values: list[Values], others: Others, uncounted: Others
    ) -> Iterator[Finding]:
        missing = [each for each in values if each not in others]
        if values and not missing:
            return
        words = self._same.words
        if not missing:
            evidence = [Evidence(f"This call lacks {self._same.listed}, so no earlier one matches.")]
        elif missing[0] in uncounted:
            step, near = uncounted[missing[0]]
            why = "it failed" if near.error else "in the same turn, so the model had not seen its result"
            evidence = [Evidence(f"There was {named(near)}{words(missing[0])}, but {why}.", step)]
        else:
            evidence = [Evidence(f"Looked for an earlier {self._other_tools}{words(missing[0])}: none ran.")]
        if others:
            other, (step, nearest) = next(reversed(others.items()))
            evidence.append(Evidence(f"There was {named(nearest)}{words(other)}.", step))
        successful = "a successful " if self.needs_success else ""
        yield self.broken(call, f"{call.name} may only follow {successful}{self._other_tools}.", evidence)
