"""What `only_after` and `never_after` share: finding the earlier calls that have the same values."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod

from replaygate.checks.rules.rule import NumberedCalls, Rule, logged_matcher, ran, scalar_text, tool_matcher
from replaygate.checks.selection import KeyNames
from replaygate.errors import UndecidableError
from replaygate.inspectors.keys import fold
from replaygate.inspectors.toolnames import tool_of
from replaygate.inspectors.tree import Steps, path_of, scalars_under
from replaygate.model.trace import Call, Json, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import OrderOptions

MAX_COMBINATIONS = 10_000

Values = tuple[str, ...]
Earlier = dict[Values, tuple[int, Call]]


class OrderRule(Rule[OrderOptions]):
    permits = False
    """The condition's tools let a call pass, where otherwise they make it fail."""

    def prepare(self) -> None:
        self._is_earlier_tool = tool_matcher(self.condition.tools)
        self._is_earlier_tool_as_logged = logged_matcher(self.condition.tools)
        self._earlier_tools = " or ".join(self.condition.tools)
        self._same = KeyNames({fold(name): name for name in self.condition.same}.values())

    def findings(self, trace: Trace, calls: NumberedCalls) -> Iterator[Finding]:
        earlier: Earlier = {}
        unread: NumberedCalls = []
        is_exact = self.permits and not self.takes_other_spellings(trace)
        is_earlier_tool = self._is_earlier_tool_as_logged if is_exact else self._is_earlier_tool
        for step, call in calls:
            if self.applies_to(tool_of(call)) and call.number:
                try:
                    for each in unread:
                        earlier.update(dict.fromkeys(self._values(each[1]), each))
                    unread.clear()
                    yield from self._judge(call, self._values(call), earlier)
                except UndecidableError as error:
                    yield self.undecidable(call, str(error))
            if is_earlier_tool(tool_of(call)) and ran(call):
                unread.append((step, call))

    def _judge(self, call: Call, values: list[Values], earlier: Earlier) -> Iterator[Finding]:
        raise NotImplementedError

    def _values(self, call: Call) -> list[Values]:
        """One tuple of the `same` arguments, or several where they are lists. Empty if one is missing."""
        if not self._same.entries:
            return [()]
        scalars = scalars_under(call.arguments, self._same.entry_for)
        if len(scalars) == len(self._same.entries) == len(scalars[0][1]) == 1:
            return [(scalar_text(scalars[0][2]),)]  # The usual case: one argument, at the top.
        given: dict[str, dict[Steps, dict[Steps, Json]]] = {name: {} for name in self._same.entries}
        for name, steps, value in scalars:
            end = self._end_of_value(steps)
            given[name].setdefault(steps[:end], {})[steps[end:]] = value
        if prod(map(len, given.values())) > MAX_COMBINATIONS:
            raise UndecidableError(f"the `same` arguments have more than {MAX_COMBINATIONS:,} combinations")
        texts = [{steps: _text(parts) for steps, parts in values.items()} for values in given.values()]
        return [
            tuple(map(dict.__getitem__, texts, chosen))
            for chosen in product(*texts)
            if not any(_in_different_items(*pair) for pair in combinations(chosen, 2))
        ]

    def _end_of_value(self, steps: Steps) -> int:
        """Each item of a list under the key is a value of its own, but an object is one value."""
        end = len(steps)
        while not (type(key := steps[end - 1]) is str and self._same.entry_for(key)):
            end -= 1
        while end < len(steps) and type(steps[end]) is int:
            end += 1
        return end

    def _with(self, values: Values) -> str:
        pairs = [f"{name} {value}" for name, value in zip(self._same.entries, values, strict=False)]
        return f" with {' and '.join(pairs)}" if pairs else ""


def _text(parts: dict[Steps, Json]) -> str:
    if () in parts:
        return scalar_text(parts[()])
    return str(dict(sorted((path_of(steps), scalar_text(value)) for steps, value in parts.items())))


def _in_different_items(first: Steps, second: Steps) -> bool:
    """In a list of flights, one flight's number does not go with another's date."""
    return next((type(a) is int for a, b in zip(first, second, strict=False) if a != b), False)
