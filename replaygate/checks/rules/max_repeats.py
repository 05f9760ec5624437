"""`max_repeats`: each call past the limit of identical calls is a finding."""

from collections import Counter
from collections.abc import Iterator

from replaygate.checks.rules.rule import NumberedCalls, Rule, named
from replaygate.inspectors.toolnames import Tool, tool_of
from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Trace
from replaygate.model.verdict import Evidence, Finding


class MaxRepeats(Rule[int]):
    """Refused calls count too: asking again and again is the loop that this rule is for."""

    def findings(self, trace: Trace, calls: NumberedCalls) -> Iterator[Finding]:
        limit = self.condition
        totals = Counter(call.name for _, call in calls)
        seen: dict[tuple[Tool, str], NumberedCalls] = {}
        for step, call in calls:
            if totals[call.name] <= limit or not self.applies_to(tool_of(call)):
                continue
            same = seen.setdefault((call.name, canonical(call.arguments)), [])
            same.append((step, call))
            if len(same) > limit and call.number:
                repeated = f"{call.name} is called {len(same)} times with the same arguments"
                at, first = same[0]
                evidence = [Evidence(f"The first was {named(first)}.", at)]
                yield self.broken(call, f"{repeated}; the limit is {limit}.", evidence)
