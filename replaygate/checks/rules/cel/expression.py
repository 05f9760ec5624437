"""A rule's CEL expression, evaluated on the calls of a conversation."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from replaygate.checks.approvals import ApprovalsCheck
from replaygate.checks.rules.cel.history import FIELDS, History
from replaygate.checks.rules.cel.program import Program
from replaygate.checks.rules.rule import Covers, NumberedCalls, ran
from replaygate.errors import UndecidableError
from replaygate.model.trace import Call, JsonObject, Message, Trace
from replaygate.policy.resolved import ResolvedPolicy

REMEDY = "Fix the expression, or guard it: has(args.amount) && args.amount > 100."


class Outcome(Struct, gc=False):
    """What the expression gave for one call. Its history grows when the next call is evaluated."""

    step: int
    call: Call
    history: History | None
    data: JsonObject
    """What it read of each variable."""
    is_true: bool = False
    error: str | None = None
    """Why it could not be evaluated."""
    relevant: Sequence[int] = ()
    """The indexes of the entries that `data` has as `history`."""


class CallExpression:
    def __init__(self, text: str, policy: ResolvedPolicy) -> None:
        """Raises ValueError for an expression that cannot be used."""
        self.one_line = " ".join(map(str.strip, text.splitlines()))
        self.program = Program(text)
        reads = self.program.reads
        self._reads = [(name, each) for name, each in reads.items() if name != "history"]
        self._approvals = ApprovalsCheck(policy) if "approved" in reads else None
        self.needs_history = not reads.keys().isdisjoint(("history", "user"))
        self.reads_a_call = not reads.keys().isdisjoint(("tool", "args", "agent", "approved"))
        history = reads.get("history")
        for name in history.items.fields if history and history.items else ():
            if name not in FIELDS:
                fields = "tool, args, result and error"
                raise ValueError(f"reads `{name}` of an earlier call, which has only {fields}")

    def outcomes(
        self, trace: Trace, calls: NumberedCalls, wanted: Covers, *, with_history: bool = True
    ) -> Iterator[Outcome]:
        """For each of the wanted calls, in order. Without `with_history`, only for those that are judged."""
        if not with_history and calls and not calls[0][1].number:
            wanted = partial(_is_judged, wanted)
        approvals = self._approvals
        is_approved = self._approval_test(trace, calls, wanted, approvals) if approvals else None
        return self._outcomes(trace, calls, wanted, is_approved)

    def at_end(self, trace: Trace, calls: NumberedCalls) -> Outcome:
        """For an expression that reads no call: what it gives once the conversation is over."""
        end = Call("", {})
        return next(self.outcomes(trace, [*calls, (len(trace.events), end)], lambda call: call is end))

    def _outcomes(
        self, trace: Trace, calls: NumberedCalls, wanted: Covers, is_approved: Covers | None
    ) -> Iterator[Outcome]:
        reads, tools_read = self.program.reads, self.program.tools_read
        history = History(self.program) if "history" in reads else None
        given: JsonObject = {"user": "", "state": {} if trace.state is None else trace.state}
        position = 0
        for step, call in calls:
            if wanted(call):
                for event in trace.events[position:step] if "user" in reads else ():
                    if type(event) is Message and event.role == "user":
                        given["user"] = event.text
                position = step
                given["tool"], given["args"], given["agent"] = call.name, call.arguments, call.agent
                if is_approved is not None:
                    given["approved"] = is_approved(call)
                yield self._evaluate(Outcome(step, call, history, {}), given)
            if history is not None and (tools_read is None or call.name in tools_read) and ran(call):
                history.calls.append((step, call))

    def _evaluate(self, outcome: Outcome, given: JsonObject) -> Outcome:
        data = outcome.data
        try:
            for name, reads in self._reads:
                if (value := given.get(name)) is not None:
                    data[name] = reads.taken_from(value)
            if outcome.history is not None:
                outcome.relevant, data["history"] = outcome.history.relevant(data)
            outcome.is_true = self.program.is_true(data)
        except UndecidableError as error:
            outcome.error = str(error)
        return outcome

    def _approval_test(
        self, trace: Trace, calls: NumberedCalls, wanted: Covers, approvals: ApprovalsCheck
    ) -> Callable[[Call], bool]:
        """A record covers one call, so it goes first to a call for which approval changes the answer."""
        asking = [call for _, call in calls if wanted(call)]
        if trace.approvals:
            yes = self._outcomes(trace, calls, wanted, lambda _: True)
            no = self._outcomes(trace, calls, wanted, lambda _: False)
            matters = {id(a.call) for a, b in zip(yes, no, strict=True) if a.is_true != b.is_true}
            asking.sort(key=lambda call: (not call.number, id(call) not in matters))
        distinct = {id(call): call for call in (*approvals.demanded(trace), *asking) if call.consent is None}
        approved = distinct.keys() - map(id, approvals.unapproved(list(distinct.values()), trace))
        return lambda call: call.consent == "approved" or id(call) in approved


def _is_judged(wanted: Covers, call: Call) -> bool:
    return call.number > 0 and wanted(call)
