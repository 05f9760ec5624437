"""`max_total`: each call that leaves a sum above its limit is a finding."""

import json
import re
from collections.abc import Iterator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from math import isfinite

from replaygate.checks.rules.rule import Covers, NumberedCalls, Rule, named, ran
from replaygate.checks.rules.same import SameValues, Values, value_text
from replaygate.checks.selection import KeyNames
from replaygate.errors import UndecidableError
from replaygate.inspectors.tree import Steps, path_of, scalars_under
from replaygate.model.trace import Call, Json, Trace
from replaygate.model.verdict import Evidence, Finding
from replaygate.policy.sections import TotalOptions

_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
# Its bounds keep an exact sum short.
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,3})?")
_REMEDY = "Have the agent give a plain number, or leave such calls out with `when`."

_Amount = tuple[Values, Decimal, str, Json]
"""Its `per` values, the number, its path, and the value as it was given."""


class MaxTotal(Rule[TotalOptions]):
    counts_history = True

    def prepare(self) -> None:
        if not isfinite(self.condition.limit):
            raise ValueError("needs a finite number as its limit")
        self._limit = Decimal(repr(self.condition.limit))
        self._argument = KeyNames([self.condition.argument])
        self._per = SameValues(self.condition.per)
        if any(map(self._argument.entry_for, self.condition.per)):
            raise ValueError(f"adds up `{self.condition.argument}`, so `per` cannot name it")

    def findings(self, trace: Trace, calls: NumberedCalls, covers: Covers) -> Iterator[Finding]:
        totals: dict[Values, Decimal] = {}
        latest: dict[Values, tuple[int, Call]] = {}
        unknown = None
        for step, call in calls:
            if not (covers(call) and ran(call)):
                continue
            try:
                amounts = list(self._amounts(call))
            except UndecidableError as error:
                if call.number:
                    yield self._unknown(call, str(error))
                else:
                    unknown = f"in {named(call)}, {error}"
                continue
            for group, number, _, _ in amounts:
                totals[group] = _EXACT.add(totals.get(group, 0), number)
            over = next((each for each in amounts[::-1] if totals[each[0]] > self._limit), None)
            if call.number and over:
                yield self._passed(step, call, over, totals[over[0]], latest.get(over[0]))
            elif call.number and unknown:
                yield self._unknown(call, unknown)
            latest.update((group, (step, call)) for group, *_ in amounts)

    def _amounts(self, call: Call) -> Iterator[_Amount]:
        """Raises UndecidableError."""
        scalars = scalars_under(call.arguments, self._argument.entry_for)
        if not scalars:
            raise UndecidableError(f"the call lacks {self.condition.argument}")
        keys: dict[tuple[str, Steps], dict[Steps, Json]] = {}
        if self.condition.per:
            for name, steps, value in scalars_under(call.arguments, self._per.names.entry_for):
                item = _list_item(steps)
                keys.setdefault((name, item), {})[self._below_key(steps[len(item) :])] = value
        texts = {key: value_text(parts) for key, parts in keys.items()}
        for _, steps, value in scalars:
            path, key = path_of(steps), steps[-1]
            text = value.strip() if type(value) is str else repr(value)
            if not (type(key) is str and self._argument.entry_for(key) and _NUMBER.fullmatch(text)):
                raise UndecidableError(f"{self.condition.argument} is not a number")
            group = tuple(_nearest(texts, name, steps) for name in self._per.names.entries)
            yield group, Decimal(text), path, value

    def _below_key(self, steps: Steps) -> Steps:
        """Where a `per` key sits, and how it is spelt, makes no other group."""
        is_key = [type(step) is str and bool(self._per.names.entry_for(step)) for step in steps]
        return steps[is_key.index(True) + 1 :] if True in is_key else steps

    def _passed(
        self, step: int, call: Call, amount: _Amount, total: Decimal, before: tuple[int, Call] | None
    ) -> Finding:
        group, _, path, given = amount
        values = [(f"args.{path}", json.dumps(given), step)]
        evidence = [Evidence(f"The sum{self._per.words(group)} includes this call.", values=values)]
        if before is not None:
            evidence.append(Evidence(f"The one before it was {named(before[1])}.", before[0]))
        total_text, limit = (f"{_EXACT.normalize(each):f}" for each in (total, self._limit))
        message = f"The total of {self.condition.argument} comes to {total_text}; the limit is {limit}."
        return self.broken(call, message, evidence, argument=path)

    def _unknown(self, call: Call, cause: str) -> Finding:
        return self.undecidable(call, f"the rule `{self.id}` cannot add it up: {cause}", remedy=_REMEDY)


def _list_item(steps: Steps) -> Steps:
    """The innermost item of a list that holds the value, or the call as a whole."""
    return steps[: max((at + 1 for at, step in enumerate(steps) if type(step) is int), default=0)]


def _nearest(texts: dict[tuple[str, Steps], str], name: str, steps: Steps) -> str:
    """In a list of refunds, each amount goes with the order in its own item."""
    for end in range(len(steps), -1, -1):
        if (text := texts.get((name, steps[:end]))) is not None:
            return text
    raise UndecidableError(f"the call has no single {name}, which `per` names")
