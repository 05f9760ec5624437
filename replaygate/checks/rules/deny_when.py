"""`deny_when`: a CEL expression over `tool`, `args`, `user` and `history`."""

from bisect import bisect_left
from collections.abc import Iterator

from replaygate.checks.rules.cel.program import Program
from replaygate.checks.rules.cel.reads import Reads
from replaygate.checks.rules.rule import NumberedCalls, Rule, named, ran
from replaygate.errors import UndecidableError
from replaygate.inspectors.jsontext import parse_json
from replaygate.inspectors.pyliteral import python_literal
from replaygate.inspectors.toolnames import tool_of
from replaygate.model.trace import Call, Json, JsonObject, Message, Trace
from replaygate.model.verdict import Evidence, Finding

_HISTORY_FIELDS = ("tool", "args", "result")
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_REMEDY = "Fix the expression, or guard it: has(args.amount) && args.amount > 100."


class DenyWhen(Rule[str]):
    def prepare(self) -> None:
        self._program = Program(self.condition)
        self._reads, self._tools_read = self._program.reads, self._program.tools_read
        self._history = self._reads.get("history")
        self.needs_history = not self._reads.keys().isdisjoint(("history", "user"))
        for name in self._history.items.fields if self._history and self._history.items else ():
            if name not in _HISTORY_FIELDS:
                raise ValueError(f"reads `{name}` of an earlier call, which has only tool, args and result")

    def findings(self, trace: Trace, calls: NumberedCalls) -> Iterator[Finding]:
        earlier: NumberedCalls = []
        entries: list[JsonObject] = []
        user, position = "", 0
        for step, call in calls:
            if self.applies_to(tool_of(call)) and call.number:
                for event in trace.events[position:step] if "user" in self._reads else ():
                    if type(event) is Message and event.role == "user":
                        user = event.text
                position = step
                try:
                    if self._history is not None:
                        entries += [_entry(each, self._history) for _, each in earlier[len(entries) :]]
                    yield from self._judge(call, user, entries, earlier)
                except UndecidableError as error:
                    reason = f"the rule `{self.id}` cannot be evaluated: {error}"
                    yield self.undecidable(call, reason, remedy=_REMEDY)
            if (self._tools_read is None or call.name in self._tools_read) and ran(call):
                earlier.append((step, call))

    def _judge(
        self, call: Call, user: str, entries: list[JsonObject], earlier: NumberedCalls
    ) -> Iterator[Finding]:
        given = {"tool": call.name, "args": call.arguments, "user": user}
        data = {name: reads.taken_from(given[name]) for name, reads in self._reads.items() if name in given}
        if not self._is_true(data, entries):
            return
        evidence = [Evidence(f"True for this call: {self.condition}", quotes_trace=False)]
        if (cause := self._deciding_entry(data, entries)) is not None:
            step, before = earlier[cause]
            evidence.append(Evidence(f"It became true with {named(before)}.", step, quotes_trace=False))
        yield self.broken(call, f"{call.name} is denied by the rule's condition.", evidence)

    def _is_true(self, data: JsonObject, entries: list[JsonObject]) -> bool:
        return self._program.is_true(data if self._history is None else data | {"history": entries})

    def _deciding_entry(self, data: JsonObject, entries: list[JsonObject]) -> int | None:
        """An earlier call without which the history up to it would not make the rule fire."""

        def is_silent_with(count: int) -> bool:
            try:
                return not self._is_true(data, entries[:count])
            except UndecidableError:
                return True

        if not entries or not is_silent_with(0):
            return None
        counts = range(len(entries) - 1, -1, -1)
        return counts[bisect_left(counts, True, hi=len(counts) - 1, key=is_silent_with)]


def _entry(call: Call, history: Reads) -> JsonObject:
    reads = history if history.whole else history.items or Reads()
    entry = {"tool": call.name, "args": call.arguments, "result": call.result}
    if type(call.result) is str and (reads.whole or reads.items or "result" in reads.fields):
        entry["result"] = _parsed(call.result)
    taken: JsonObject = reads.taken_from(entry)
    return taken


def _parsed(result: str) -> Json:
    try:
        return parse_json(result.encode())
    except ValueError:
        value = python_literal(result)
        return _PYTHON_CONSTANTS.get(result, result) if value is None else value
