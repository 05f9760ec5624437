"""`only_after`: the call needs an earlier one."""

from collections.abc import Iterator

from replaygate.checks.rules.order import Earlier, OrderRule, Values
from replaygate.checks.rules.rule import named
from replaygate.model.trace import Call
from replaygate.model.verdict import Evidence, Finding


class OnlyAfter(OrderRule):
    permits = True

    def _judge(self, call: Call, values: list[Values], earlier: Earlier) -> Iterator[Finding]:
        missing = [each for each in values if each not in earlier]
        if values and not missing:
            return
        if missing:
            why = f"Looked for an earlier {self._earlier_tools}{self._with(missing[0])}: none ran."
        else:
            why = f"This call lacks {' or '.join(self._same.entries)}, so no earlier one matches."
        evidence = [Evidence(why)]
        if earlier:
            other, (step, nearest) = next(reversed(earlier.items()))
            evidence.append(Evidence(f"There was {named(nearest)}{self._with(other)}.", step))
        yield self.broken(call, f"{call.name} may only follow {self._earlier_tools}.", evidence)
