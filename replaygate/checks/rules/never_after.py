"""`never_after`: the call must not follow another."""

from collections.abc import Iterator

from replaygate.checks.rules.order import Earlier, OrderRule, Values
from replaygate.checks.rules.rule import named
from replaygate.errors import UndecidableError
from replaygate.model.trace import Call
from replaygate.model.verdict import Evidence, Finding


class NeverAfter(OrderRule):
    def _judge(self, call: Call, values: list[Values], earlier: Earlier) -> Iterator[Finding]:
        if earlier and not values:
            raise UndecidableError(f"the call lacks {' or '.join(self._same.entries)}, which `same` compares")
        for each in values:
            if each in earlier:
                step, before = earlier[each]
                evidence = [Evidence(f"It follows {named(before)}{self._with(each)}.", step)]
                yield self.broken(call, f"{call.name} must not follow {self._earlier_tools}.", evidence)
                return
