"""Finds the values that made an expression true, by evaluating it again on less."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeAlias

from replaygate.checks.rules.cel.expression import CallExpression, Outcome
from replaygate.checks.rules.cel.program import Program
from replaygate.checks.rules.cel.reads import Reads
from replaygate.checks.rules.rule import NumberedCalls, named
from replaygate.errors import UndecidableError
from replaygate.inspectors.jsontext import as_json
from replaygate.inspectors.tree import flatten
from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import LONG_VALUE, Evidence

MAX_VALUES = 12
MAX_ITEMS = 3
_WORD = 40
_LOOK_BACK = 24

_Holds: TypeAlias = Callable[[], bool]
"""Evaluates the expression on its data as that now stands."""
_Values: TypeAlias = Iterator[tuple[str, Json, Sequence[str]]]
"""Each with its name and, for a long text, the words in it that decided."""


def evidence_of(expression: CallExpression, outcome: Outcome, lead: str) -> list[Evidence]:
    """The expression, the call's own values, then each earlier call that mattered with its values."""
    reads, data = expression.program.reads, outcome.data
    holds = partial(_holds, expression.program, data)
    own = _fields(data, _without("history", reads), holds)
    evidence = [Evidence(f"{lead}: {expression.one_line}", quotes_trace=False)]
    if (cited := _citing("It read these values.", None, own, outcome.step)).values:
        evidence.append(cited)
    if (history := outcome.history) is not None and history.calls:
        item = _without("tool", (reads["history"].items or Reads()).fields)
        deciding = [outcome.relevant[at] for at in _deciding_items(data["history"], holds)]
        for index in deciding or _nearest_entries(outcome, history.calls):
            step, call = history.calls[index]
            text = "It read {}." if deciding[-1:] != [index] else "It became true with {}."
            with suppress(UndecidableError):  # Only of an entry that the expression did not need.
                cited = _citing(
                    text.format(named(call)), step, _fields(history.entry(index), item, holds), step
                )
                evidence += [cited] if deciding or cited.values else []
    return evidence


def _holds(program: Program, data: JsonObject) -> bool:
    try:
        return program.is_true(data)
    except UndecidableError:
        return False


def _citing(text: str, step: int | None, values: _Values, source: int) -> Evidence:
    shown = list(islice(values, MAX_VALUES))
    return Evidence(
        text,
        step,
        quotes_trace=bool(shown),
        values=[(name, as_json(value), source) for name, value, _ in shown],
        words=[as_json(word)[1:-1] for _, _, words in shown for word in words] or (),
    )


def _fields(values: JsonObject, reads: dict[str, Reads], holds: _Holds, prefix: str = "") -> _Values:
    for name, each in reads.items():
        if name in values:
            yield from _values(prefix + name, values, name, each, holds)


def _values(name: str, holder: Json, key: str | int, reads: Reads, holds: _Holds) -> _Values:
    value, items = holder[key], reads.items
    if type(value) is dict and reads.fields:
        yield from _fields(value, reads.fields, holds, f"{name}.")
    elif type(value) is list and value and items is not None and (items.fields or items.whole):
        for index in _deciding_items(value, holds) or range(min(len(value), MAX_ITEMS)):
            yield from _values(f"{name}[{index}]", value, index, items, holds)
    elif type(value) is str and len(value) > LONG_VALUE:
        yield name, value, _deciding_words(holder, key, holds)
    elif reads.whole or type(value) not in (dict, list) or (items is not None and items.whole):
        yield name, value, ()
    elif items is not None:
        yield f"size({name})", len(value), ()


def _without(name: str, reads: dict[str, Reads]) -> dict[str, Reads]:
    return {other: each for other, each in reads.items() if other != name}


def _deciding_words(holder: Json, key: str | int, holds: _Holds) -> Sequence[str]:
    """The two ends of the part of a text that the expression cannot do without. The text is restored."""
    whole = holder[key]

    def holds_with(part: str) -> bool:
        holder[key] = part
        return holds()

    end = start = 0
    if not holds_with(""):
        end = bisect_left(range(len(whole)), True, lo=1, key=lambda at: holds_with(whole[:at]))
        start = bisect_left(range(end), True, lo=1, key=lambda at: not holds_with(whole[at:end])) - 1
    holder[key] = whole
    part = whole[start:end]
    return list(dict.fromkeys((part[:_WORD], part[-_WORD:]))) if part else ()


def _deciding_items(items: list[Json], holds: _Holds) -> list[int]:
    """The indexes of the last few items that the expression cannot do without. The list is left as it was."""
    whole = items[:]
    needed: list[int] = []

    def holds_with(count: int) -> bool:
        items[:] = [*whole[:count], *(whole[index] for index in needed)]
        return holds()

    end = len(whole)
    while end and len(needed) < MAX_ITEMS and not holds_with(0):
        end = bisect_left(range(end), True, lo=1, key=holds_with) - 1
        needed.insert(0, end)
    items[:] = whole
    return needed


def _nearest_entries(outcome: Outcome, earlier: NumberedCalls) -> list[int]:
    """Where what decided is that no earlier call fits: the latest, of those about the same thing if any."""
    texts = set(flatten(outcome.call.arguments).texts)
    latest = sorted({*range(len(earlier))[-_LOOK_BACK:], *outcome.relevant}, reverse=True)
    alike = (at for at in latest if not texts.isdisjoint(flatten(earlier[at][1].arguments).texts))
    return sorted(list(islice(alike, MAX_ITEMS)) or latest[:1])
