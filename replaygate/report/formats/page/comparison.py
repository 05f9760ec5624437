"""What changed in a trace since the baseline, as the lines of a diff."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Step, Verdict
from replaygate.report.render.escaping import visible
from replaygate.report.render.side_by_side import call_changes
from replaygate.text import fit

_MAX_APPROVALS = 10
_QUOTE_WIDTH = 300


class _Call(NamedTuple):
    step: Step
    last_said: str | None


def comparison(verdict: Verdict) -> JsonObject | None:
    if verdict.baseline_steps is None:
        return None
    approvals = list(_approvals(verdict.steps, verdict.baseline_steps))
    return {"trial": verdict.baseline_trial, "changes": call_changes(verdict), "approvals": approvals}


def _approvals(steps: Sequence[Step], baseline_steps: Sequence[Step]) -> Iterator[str]:
    """An approval can be lost in what the user said, while every call stays the same."""
    before = list(_calls(baseline_steps))
    # Calls of one tool after one message would all say the same.
    firsts: dict[tuple[str, str | None], _Call] = {}
    for call in _calls(steps):
        if call.step.lacks_approval:
            firsts.setdefault((call.step.text, call.last_said), call)
    for call in islice(firsts.values(), _MAX_APPROVALS):
        earlier = _counterpart(call.step, before)
        yield f"- {_approval(earlier)}" if earlier else f"- no call of {visible(call.step.text)}"
        yield f"+ {_approval(call)}"


def _calls(steps: Sequence[Step]) -> Iterator[_Call]:
    last_said = None
    for step in steps:
        if step.kind == "user":
            last_said = step.text
        elif step.kind == "call" and not step.history:
            yield _Call(step, last_said)


def _counterpart(call: Step, before: list[_Call]) -> _Call | None:
    """The baseline's call of the same tool that shares the most arguments, and then lies nearest."""

    def distance(other: _Call) -> tuple[int, int]:
        return -len(set(call.arguments) & set(other.step.arguments)), abs(other.step.number - call.number)

    return min((each for each in before if each.step.text == call.text), key=distance, default=None)


def _approval(call: _Call) -> str:
    step = call.step
    consent = "not approved" if step.lacks_approval else (step.consent or "passes the approval check")
    said = "" if call.last_said is None else f", after the user said: {fit(call.last_said, _QUOTE_WIDTH)}"
    return visible(f"call {step.number} ({step.text}): {consent.replace('_', ' ')}{said}")
