"""The earlier calls of one conversation, as an expression's `history`.

CEL is given only the entries that can change its answer. So a rule takes linear time, and the results of the
other calls are never parsed.
"""

from collections.abc import Hashable, Sequence

from replaygate.checks.rules.cel.program import Program
from replaygate.checks.rules.cel.reads import Reads, checked_scalar
from replaygate.checks.rules.cel.relevant import Join
from replaygate.checks.rules.rule import NumberedCalls
from replaygate.inspectors.jsontext import parse_json
from replaygate.inspectors.pyliteral import python_literal
from replaygate.model.trace import Call, Json, JsonObject

FIELDS = ("tool", "args", "result", "error")
SHORT_HISTORY = 24
"""Up to this many calls, it is quicker not to look for copies."""

_MISSING, _COMPOUND = object(), object()
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}


class History:
    """Its methods raise UndecidableError for a value that CEL would misread."""

    def __init__(self, program: Program) -> None:
        self.calls: NumberedCalls = []
        """They only ever grow in number."""
        self._reads, self._loops = program.reads["history"], program.history_loops
        self._entries: dict[int, JsonObject] = {}
        self._whole: list[JsonObject] = []
        self._groups: dict[tuple[Join | None, Hashable], list[int]] = {}
        self._grouped = 0
        self._texts: dict[int, str] = {}

    def entry(self, index: int) -> JsonObject:
        if index not in self._entries:
            self._entries[index] = _entry(self.calls[index][1], self._reads)
        return self._entries[index]

    def relevant(self, data: JsonObject) -> tuple[Sequence[int], list[JsonObject]]:
        """The indexes and the entries, in order. `data` holds the expression's other variables."""
        if not (self._loops and self.calls):
            self._whole += map(self.entry, range(len(self._whole), len(self.calls)))
            return range(len(self.calls)), self._whole
        self._group_new_calls(self._loops)
        found: set[int] = set()
        for join in self._loops:
            if join is None or (key := _key(data, join.of_call)) is _MISSING:
                found.update(self._group(None, None))
            else:
                # An entry that lacks the value is an error to CEL, which must still be reported.
                found.update(self._group(join, key), self._group(join, _MISSING))
        indexes = sorted(found)
        return indexes, list(map(self.entry, indexes))

    def _group_new_calls(self, loops: Sequence[Join | None]) -> None:
        for index in range(self._grouped, len(self.calls)):
            self._groups.setdefault((None, None), []).append(index)
            for join in filter(None, loops):
                is_by_argument = join.of_entry[:1] == ("args",)
                entry = {"args": self.calls[index][1].arguments} if is_by_argument else self.entry(index)
                self._groups.setdefault((join, _key(entry, join.of_entry)), []).append(index)
            self._grouped += 1

    def _group(self, join: Join | None, key: Hashable) -> list[int]:
        group = self._groups.get((join, key), [])
        if len(self.calls) > SHORT_HISTORY and len(group) > 1:
            self._texts.update((at, repr(self.entry(at))) for at in group if at not in self._texts)
            group[:] = sorted({self._texts[at]: at for at in reversed(group)}.values())
        return group


def _key(value: Json, path: Sequence[str]) -> Hashable:
    """Values that are equal to CEL have the same key. Others may share one."""
    for name in path:
        if type(value) is not dict or name not in value:
            return _MISSING
        value = value[name]
    if type(value) is dict or type(value) is list:
        return _COMPOUND
    key: Hashable = checked_scalar(value)
    return float(key) if type(key) is int else key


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
