"""The review of each rule condition: what loosens it, and which conversations break it."""

from typing import Any

from replaygate.policy.sections import RuleOptions
from replaygate.review.conditions import approval, counts, expression, order, provenance, reply
from replaygate.review.conditions.base import Condition

CONDITIONS: dict[str, type[Condition[Any]]] = {
    "deny_when": expression.DenyWhen,
    "needs_approval": approval.NeedsApproval,
    "only_after": order.OnlyAfter,
    "never_after": order.NeverAfter,
    "followed_by": order.FollowedBy,
    "grounded": provenance.Grounded,
    "not_from": provenance.NotFrom,
    "max_calls": counts.MaxCalls,
    "max_total": counts.MaxTotal,
    "max_repeats": counts.MaxRepeats,
    "max_tokens": counts.MaxTokens,
    "reply": reply.Reply,
}


def condition_of(rule: RuleOptions) -> Condition[Any]:
    (name,) = rule.conditions
    return CONDITIONS[name](name, getattr(rule, name))
