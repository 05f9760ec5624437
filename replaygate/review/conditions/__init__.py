"""The review of each rule condition: what loosens it, and which conversations break it."""

from typing import Any

from replaygate.policy.sections import RuleOptions
from replaygate.review.conditions import counts, expression, order, provenance, reply
from replaygate.review.conditions.base import Condition

CONDITIONS: dict[str, type[Condition[Any]]] = {
    "deny_when": expression.DenyWhen,
    "only_after": order.OnlyAfter,
    "never_after": order.NeverAfter,
    "grounded": provenance.Grounded,
    "not_from": provenance.NotFrom,
    "max_calls": counts.MaxCalls,
    "max_repeats": counts.MaxRepeats,
    "reply": reply.Reply,
}


def condition_of(rule: RuleOptions) -> Condition[Any]:
    (name,) = rule.conditions
    return CONDITIONS[name](name, getattr(rule, name))
