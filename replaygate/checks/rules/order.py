"""What the rules on order share: finding the other calls that have the same values."""

from collections.abc import Iterator
from typing import TypeVar

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule, logged_matcher, ran, tool_matcher
from replaygate.checks.rules.same import SameValues, Values
from replaygate.errors import UndecidableError
from replaygate.inspectors.toolnames import tool_of
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import OrderOptions

Others = dict[Values, tuple[int, Call]]
Options = TypeVar("Options", bound=OrderOptions)


class OrderRule(Rule[Options]):
    permits = False
    """The condition's tools let a call pass, where otherwise they make it fail."""
    needs_success = False
    """Another call counts only if the model had seen it succeed."""

    def prepare(self) -> None:
        self._is_other_tool = tool_matcher(self.condition.tools)
        self._is_other_tool_as_logged = logged_matcher(self.condition.tools)
        self._other_tools = " or ".join(self.condition.tools)
        self._same = SameValues(self.condition.same)

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        """Judges each call by the ones that come before it in `calls`."""
        others: Others = {}
        unread: NumberedCalls = []
        uncounted: Others = {}
        this_turn: NumberedCalls = []
        is_exact = self.permits and not self.takes_other_spellings(trace)
        is_other_tool = self._is_other_tool_as_logged if is_exact else self._is_other_tool
        for step, call in calls:
            if call.number and covers(call):
                try:
                    if this_turn and this_turn[0][1].turn != call.turn:
                        unread, this_turn = this_turn + unread, []
                    for each in unread:
                        other, into = each[1], others
                        if self.needs_success and other.error:
                            into = uncounted
                        elif self.needs_success and call.turn is not None and other.turn == call.turn:
                            into = uncounted
                            this_turn.append(each)
                        into.update(dict.fromkeys(self._same.of(other), each))
                    unread.clear()
                    yield from self._judge(call, self._same.of(call), others, uncounted)
                except UndecidableError as error:
                    yield self.undecidable(call, str(error))
            if is_other_tool(call.name if call.server is None else tool_of(call)) and ran(call):
                unread.append((step, call))

    def _judge(
        self, call: Call, values: list[Values], others: Others, uncounted: Others
    ) -> Iterator[Finding]:
        """`uncounted` has the calls that `needs_success` rules out."""
        raise NotImplementedError
