"""A rule's CEL expression, evaluated on the calls of a conversation."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from replaygate.checks.approvals import ApprovalsCheck
from replaygate.checks.rules.cel.program import Program
from replaygate.checks.rules.cel.reads import Reads
from replaygate.checks.rules.cel.relevant import HistoryIndex
from replaygate.checks.rules.rule import Covers, NumberedCalls, ran
from replaygate.errors import UndecidableError
from replaygate.inspectors.jsontext import parse_json
from replaygate.inspectors.pyliteral import python_literal
from replaygate.model.trace import Call, Json, JsonObject, Message, Trace
from replaygate.policy.resolved import ResolvedPolicy

REMEDY = "Fix the expression, or guard it: has(args.amount) && args.amount > 100."
SHORT_HISTORY = 24
"""Up to this many entries, it is quicker to hand CEL them all."""

_HISTORY_FIELDS = ("tool", "args", "result", "error")
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}


class Outcome(Struct, gc=False):
    """What the expression gave for one call. Its history grows when the next call is evaluated."""

    step: int
    call: Call
    earlier: NumberedCalls
    """The call behind each of `entries`."""
    entries: list[JsonObject]
    data: JsonObject
    """What it read of each variable."""
    is_true: bool = False
    error: str | None = None
    """Why it could not be evaluated."""
    relevant: list[int] | None = None
    """The indexes of the entries that `data` has as `history`, unless it has them all."""


class CallExpression:
    def __init__(self, text: str, policy: ResolvedPolicy) -> None:
        """Raises ValueError for an expression that cannot be used."""
        self.text = text
        self.program = Program(text)
        self._reads = reads = self.program.reads
        self._history = reads.get("history")
        self._approvals = ApprovalsCheck(policy) if "approved" in reads else None
        self.needs_history = not reads.keys().isdisjoint(("history", "user"))
        self.reads_a_call = not reads.keys().isdisjoint(("tool", "args", "agent", "approved"))
        for name in self._history.items.fields if self._history and self._history.items else ():
            if name not in _HISTORY_FIELDS:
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
        reads, tools_read = self._reads, () if self._history is None else self.program.tools_read
        earlier: NumberedCalls = []
        entries: list[JsonObject] = []
        given: JsonObject = {"user": "", "state": {} if trace.state is None else trace.state}
        position = 0
        index = HistoryIndex(loops) if (loops := self.program.history_loops) else None
        for step, call in calls:
            if wanted(call):
                for event in trace.events[position:step] if "user" in reads else ():
                    if type(event) is Message and event.role == "user":
                        given["user"] = event.text
                position = step
                given["tool"], given["args"], given["agent"] = call.name, call.arguments, call.agent
                if is_approved is not None:
                    given["approved"] = is_approved(call)
                yield self._evaluate(Outcome(step, call, earlier, entries, {}), given, index)
            if (tools_read is None or call.name in tools_read) and ran(call):
                earlier.append((step, call))

    def _evaluate(self, outcome: Outcome, given: JsonObject, index: HistoryIndex | None) -> Outcome:
        data, entries = outcome.data, outcome.entries
        try:
            for name, reads in self._reads.items():
                if name == "history":
                    while len(entries) < len(outcome.earlier):
                        entries.append(_entry(outcome.earlier[len(entries)][1], reads))
                    data[name] = entries
                elif (value := given.get(name)) is not None:
                    data[name] = reads.taken_from(value)
            if index is not None and len(entries) > SHORT_HISTORY:
                outcome.relevant = index.relevant(entries, data)
                data["history"] = [entries[at] for at in outcome.relevant]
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


def _entry(call: Call, history: Reads) -> JsonObject:
    reads = history if history.whole else history.items or Reads()
    entry = {"tool": call.name, "args": call.arguments, "result": call.result}
    if type(call.result) is str and (reads.whole or reads.items or "result" in reads.fields):
        entry["result"] = _parsed(call.result)
    # Only where it is named, as it would change the answer of an expression that compares whole entries.
    if history.items is not None and "error" in history.items.fields:
        entry["error"] = call.error
    taken: JsonObject = reads.taken_from(entry)
    return taken


def _parsed(result: str) -> Json:
    try:
        return parse_json(result.encode())
    except ValueError:
        value = python_literal(result, with_objects=True)
        return _PYTHON_CONSTANTS.get(result, result) if value is None else value
