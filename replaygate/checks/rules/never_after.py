"""`never_after`: the call must not follow another."""

from collections.abc import Iterator

from replaygate.checks.rules.order import OrderRule, Others
from replaygate.checks.rules.rule import named
from replaygate.checks.rules.same import Values
from replaygate.errors import UndecidableError
from replaygate.model.trace import Call
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import OrderOptions


class NeverAfter(OrderRule[OrderOptions]):
    def _judge(
        self, call: Call, values: list[Values], others: Others, uncounted: Others
    ) -> Iterator[Finding]:
        if others and not values:
            raise UndecidableError(f"the call lacks {self._same.listed}, which `same` compares")
        for each in values:
            if each in others:
                step, before = others[each]
                evidence = [Evidence(f"It follows {named(before)}{self._same.words(each)}.", step)]
                yield self.broken(call, f"{call.name} must not follow {self._other_tools}.", evidence)
                return
