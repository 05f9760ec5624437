"""`needs_approval`: the call needs a person's yes, by the settings under `approvals`."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from replaygate.checks.approvals import ApprovalsCheck
from replaygate.checks.rules import compile_rule, compile_when
from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding

if TYPE_CHECKING:
    from replaygate.checks.rules.when import When


class NeedsApproval(Rule[bool]):
    needs_history = False

    def prepare(self) -> None:
        if not self.condition:
            raise ValueError("can only be true. To exempt some calls from a rule, give that rule a `when`")
        self._approvals = ApprovalsCheck(self.policy)

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        demanded = self._approvals.demanded(trace)
        # The `approvals` section reports its own calls.
        own = {call.number for call in trace.calls if covers(call)} - {call.number for call in demanded}
        if not own:
            return
        # A record covers one call, whichever rule or section asks for it.
        rivals = [*demanded, *self._of_other_rules(trace, calls)] if trace.approvals else []
        numbers = dict.fromkeys([*(call.number for call in rivals), *sorted(own)])
        for found in self._approvals.findings([trace.calls[number - 1] for number in numbers], trace):
            if found.call in own:
                yield replace(
                    found, rule=self.id, policy=self.line, message=self.options.message or found.message
                )

    def _of_other_rules(self, trace: Trace, calls: NumberedCalls) -> Iterator[Call]:
        for rule, when in self._served_first:
            if when is None:
                yield from filter(rule.covers, trace.calls)
            else:
                yield from (each.call for each in when.outcomes(trace, calls) if each.is_true)

    @cached_property
    def _served_first(self) -> "list[tuple[Rule[Any], When | None]]":
        """By id, since the order of a policy's rules has no meaning. A rule that only warns comes last."""
        asking = [options for options in self.policy.rules if options.needs_approval]
        asking.sort(key=lambda options: (options.severity == "warn", options.id))
        rules = [compile_rule(options, self.policy) for options in asking[: asking.index(self.options)]]
        return [(rule, compile_when(rule)) for rule in rules]
