"""`max_calls`: each call past the limit is a finding."""

from collections.abc import Iterator

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule, named, ran
from replaygate.model.trace import Trace
from replaygate.model.verdict import Evidence, Finding


class MaxCalls(Rule[int]):
    counts_history = True

    def prepare(self) -> None:
        self.needs_history = self.condition > 0

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        done: NumberedCalls = []
        for step, call in calls:
            if not covers(call):
                continue
            if call.number and len(done) >= self.condition:
                evidence = [Evidence(f"The limit was reached by {named(by)}.", at) for at, by in done[-1:]]
                yield self.broken(call, f"This call passes the limit of {self.condition}.", evidence)
            elif ran(call) and len(done) < self.condition:
                done.append((step, call))
