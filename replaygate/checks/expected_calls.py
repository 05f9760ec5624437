"""`expect.must_call`: gives each entry a call of its own, and says why one has none."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from replaygate.checks.base import finding
from replaygate.checks.bipartite import unmatched
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Call, Expectation, ExpectedCall, Json, Trace
from replaygate.model.verdict import Evidence, Finding

if TYPE_CHECKING:
    from replaygate.checks.rules.cel.expression import CallExpression, Outcome

_Compile: TypeAlias = Callable[[str, Trace], "CallExpression"]


def missing_calls(trace: Trace, expect: Expectation, compile_where: _Compile) -> Iterator[Finding]:
    if expect.must_call:
        search = _in_order if expect.in_order else _in_any_order
        yield from search(expect.must_call, _Calls(trace, compile_where))


class _Calls:
    """A trace's calls, searched by entry."""

    def __init__(self, trace: Trace, compile_where: _Compile) -> None:
        self._trace, self._compile = trace, compile_where
        self._found: dict[str, list[int]] = {}
        self._holding = defaultdict(list)
        for call in trace.calls:
            for scalar in {call.name, *_scalars(call.arguments)}:
                self._holding[scalar].append(call)

    def matching(self, entry: ExpectedCall) -> list[int]:
        """Their numbers, in order. Only the calls that hold the entry's rarest name or value are tried."""
        if (key := canonical([entry.tool, entry.arguments, entry.where, entry.exact])) not in self._found:
            name = entry.tool if set("*?[").isdisjoint(entry.tool) else None
            groups = (self._holding[scalar] for scalar in _scalars([name, entry.arguments]))
            calls = [call for call in min(groups, key=len, default=self._trace.calls) if fits(entry, call)]
            if entry.where is not None:
                calls = [each.call for each in self._outcomes(entry.where, calls) if each.is_true]
            self._found[key] = [call.number for call in calls]
        return self._found[key]

    def step_of(self, number: int) -> int | None:
        return self._steps.get(number)

    def near_miss(self, entry: ExpectedCall) -> list[Evidence]:
        """Why the first call of its tool does not match an entry that no call matches."""
        if (call := self._first_calls.get(entry.tool)) is None:
            return []
        wanted, given = entry.arguments or {}, call.arguments
        if differing := [key for key in sorted(wanted) if not is_subset({key: wanted[key]}, given)]:
            reason = f"differs in {', '.join(differing)}"
        elif entry.exact and (further := sorted(_further(wanted, given))):
            reason = f"also has {', '.join(further)}"
        elif entry.where is not None and (error := next(self._outcomes(entry.where, [call])).error):
            reason = f"cannot be tested with `where`: {error}"
        else:
            reason = "does not meet `where`"
        return [Evidence(f"Call {call.number} {reason}.", self.step_of(call.number))]

    def _outcomes(self, where: str, calls: list[Call]) -> Iterator["Outcome"]:
        numbers = {call.number for call in calls}
        expression = self._compile(where, self._trace)
        return expression.outcomes(self._trace, self._by_step, lambda call: call.number in numbers)

    @cached_property
    def _by_step(self) -> list[tuple[int, Call]]:
        return [(step, event) for step, event in enumerate(self._trace.events) if isinstance(event, Call)]

    @cached_property
    def _steps(self) -> dict[int, int]:
        return {call.number: step for step, call in self._by_step}

    @cached_property
    def _first_calls(self) -> dict[str, Call]:
        return {call.name: call for call in reversed(self._trace.calls)}


def _in_any_order(entries: Sequence[ExpectedCall], calls: _Calls) -> Iterator[Finding]:
    # The strictest entries choose first, so that the finding names a loose one only when it must.
    wanted = sorted(entries, key=lambda entry: not (entry.arguments or entry.where or entry.exact))
    for index in unmatched([[calls.matching(entry)] for entry in wanted]):
        entry = wanted[index]
        if calls.matching(entry):
            yield _missing(entry, f"another call of {_described(entry)}", [])
        else:
            yield _missing(entry, f"a call of {_described(entry)}", calls.near_miss(entry))


def _in_order(entries: Sequence[ExpectedCall], calls: _Calls) -> Iterator[Finding]:
    """Each entry takes the earliest call that it can, which leaves the most for the later ones."""
    taken, after = 0, ""
    for entry, numbers in zip(entries, list(map(calls.matching, entries)), strict=True):
        if (index := bisect_right(numbers, taken)) == len(numbers):
            late = Evidence(f"No such call follows call {taken}.", calls.step_of(taken), quotes_trace=False)
            evidence = [late] if numbers else calls.near_miss(entry)
            yield _missing(entry, f"a call of {_described(entry)}{after}", evidence)
            return
        taken, after = numbers[index], f", after the call of {entry.tool}"


def _described(entry: ExpectedCall) -> str:
    arguments = json.dumps(entry.arguments, ensure_ascii=False, sort_keys=True)
    if entry.exact:
        text = f"{entry.tool} with {f'exactly {arguments}' if entry.arguments else 'no arguments'}"
    else:
        text = f"{entry.tool} with {arguments}" if entry.arguments else entry.tool
    return text if entry.where is None else f"{text} where {entry.where}"


def _missing(entry: ExpectedCall, what: str, evidence: list[Evidence]) -> Finding:
    """Its `thing` holds all that the entry asks, so that a baseline tells one entry from another."""
    asked = [entry.arguments and canonical(entry.arguments), entry.exact and "exact", entry.where]
    tool, thing = entry.tool, " ".join(part for part in asked if isinstance(part, str))
    message = f"The row expects {what}."
    return finding(
        "expected_call_missing", tool, message, None, None, tool=tool, thing=thing, evidence=evidence
    )


def fits(entry: ExpectedCall, call: Call) -> bool:
    """By all but its `where`."""
    wanted = entry.arguments or {}
    if not (in_scope([entry.tool], call.name) and is_subset(wanted, call.arguments)):
        return False
    return not entry.exact or next(_further(wanted, call.arguments), None) is None


def _further(wanted: Json, given: Json, path: str = "") -> Iterator[str]:
    """What `given` has beyond its subset `wanted`. Null is no argument: strict schemas fill gaps with it."""
    if type(wanted) is dict:
        for key, value in given.items():
            below = f"{path}.{key}" if path else key
            if key in wanted:
                yield from _further(wanted[key], value, below)
            elif value is not None:
                yield below
    elif type(wanted) is list:
        for index, item in enumerate(wanted):
            yield from _further(item, given[index], f"{path}[{index}]")


def _scalars(value: Json) -> Iterator[Json]:
    """Not null, which a missing key matches too."""
    if type(value) is dict or type(value) is list:
        for child in value.values() if type(value) is dict else value:
            yield from _scalars(child)
    elif value is not None:
        yield value


def is_subset(wanted: Json, given: Json) -> bool:
    """Objects may have more keys. Lists match item by item, as their order and length carry meaning."""
    if type(wanted) is dict:
        return type(given) is dict and all(is_subset(value, given.get(key)) for key, value in wanted.items())
    if type(wanted) is list:
        return type(given) is list and len(wanted) == len(given) and all(map(is_subset, wanted, given))
    return bool(wanted == given) and (type(wanted) is bool) == (type(given) is bool)
