"""`max_repeats`: each call past the limit of identical calls is a finding."""

from collections import Counter
from collections.abc import Iterator

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule, named
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Json, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import RepeatsOptions

_NO_RESULT_YET = "Let a person decide whether the agent is stuck."


class MaxRepeats(Rule[int | RepeatsOptions]):
    """Refused calls count too: asking again and again is the loop that this rule is for."""

    counts_history = True

    def prepare(self) -> None:
        self._options = RepeatsOptions.of(self.condition)
        self._ignored = KeyNames(self._options.ignore)

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        limit, same_result = self._options.limit, self._options.same_result
        totals = Counter(call.name for _, call in calls)
        seen: dict[tuple[str, str, str], NumberedCalls] = {}
        latest_results: dict[tuple[str, str], str] = {}
        for step, call in calls:
            if totals[call.name] <= limit or not covers(call):
                continue
            arguments = canonical(self._compared(call.arguments) if self._options.ignore else call.arguments)
            result, is_pending = "", same_result and trace.is_live and call.number > 0
            if is_pending:
                result = latest_results.get((call.name, arguments), "")
            elif same_result:
                result = latest_results[call.name, arguments] = canonical([call.result, call.error])
            same = seen.setdefault((call.name, arguments, result), [])
            same.append((step, call))
            if len(same) <= limit or not call.number:
                continue
            at, first = same[0]
            evidence = [Evidence(f"The first was {named(first)}.", at)]
            if is_pending:
                reason = (
                    f"{call.name} gave the same result {len(same) - 1} times, and has yet to give this one"
                )
                yield self.undecidable(call, reason, evidence=evidence, remedy=_NO_RESULT_YET)
            else:
                alike = "arguments and result" if same_result else "arguments"
                repeated = f"{call.name} is called {len(same)} times with the same {alike}"
                yield self.broken(call, f"{repeated}; the limit is {limit}.", evidence)

    def _compared(self, value: Json) -> Json:
        if type(value) is dict:
            return {
                key: self._compared(each) for key, each in value.items() if not self._ignored.entry_for(key)
            }
        return list(map(self._compared, value)) if type(value) is list else value
