"""The values that tie two calls together, as `same` names them."""

from collections.abc import Iterable
from itertools import combinations, product
from math import prod

from replaygate.checks.rules.rule import scalar_text
from replaygate.checks.selection import KeyNames
from replaygate.errors import UndecidableError
from replaygate.inspectors.keys import fold
from replaygate.inspectors.tree import Steps, path_of, scalars_under
from replaygate.model.trace import Call, Json

MAX_COMBINATIONS = 10_000

Values = tuple[str, ...]


class SameValues:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = KeyNames({fold(name): name for name in names}.values())
        self.listed = " or ".join(self.names.entries)

    def of(self, call: Call) -> list[Values]:
        """One tuple of the `same` arguments, or several where they are lists. Empty if one is missing."""
        if not self.names.entries:
            return [()]
        scalars = scalars_under(call.arguments, self.names.entry_for)
        if len(scalars) == len(self.names.entries) == len(scalars[0][1]) == 1:
            return [(scalar_text(scalars[0][2]),)]  # The usual case: one argument, at the top.
        given: dict[str, dict[Steps, dict[Steps, Json]]] = {name: {} for name in self.names.entries}
        for name, steps, value in scalars:
            end = self._end_of_value(steps)
            given[name].setdefault(steps[:end], {})[steps[end:]] = value
        if prod(map(len, given.values())) > MAX_COMBINATIONS:
            raise UndecidableError(f"the `same` arguments have more than {MAX_COMBINATIONS:,} combinations")
        texts = [{steps: value_text(parts) for steps, parts in values.items()} for values in given.values()]
        return [
            tuple(map(dict.__getitem__, texts, chosen))
            for chosen in product(*texts)
            if not any(_in_different_items(*pair) for pair in combinations(chosen, 2))
        ]

    def _end_of_value(self, steps: Steps) -> int:
        """Each item of a list under the key is a value of its own, but an object is one value."""
        end = len(steps)
        while not (type(key := steps[end - 1]) is str and self.names.entry_for(key)):
            end -= 1
        while end < len(steps) and type(steps[end]) is int:
            end += 1
        return end

    def words(self, values: Values) -> str:
        pairs = [f"{name} {value}" for name, value in zip(self.names.entries, values, strict=False)]
        return f" with {' and '.join(pairs)}" if pairs else ""


def value_text(parts: dict[Steps, Json]) -> str:
    if () in parts:
        return scalar_text(parts[()])
    return str(dict(sorted((path_of(steps), scalar_text(value)) for steps, value in parts.items())))


def _in_different_items(first: Steps, second: Steps) -> bool:
    """In a list of flights, one flight's number does not go with another's date."""
    return next((type(a) is int for a, b in zip(first, second, strict=False) if a != b), False)
