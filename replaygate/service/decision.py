"""The answer for one call. Every text in it is masked."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from replaygate.model.summary import PolicyStamp
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Finding
from replaygate.report.formats.jsonl import finding_as_json


class Decision(Struct, frozen=True):
    """True only if the call may run."""

    decision: Literal["allow", "deny", "review", "escalate"]
    """`escalate` is a gatekeeper policy's word for review."""
    reason: str
    layer: Literal["rules", "judge", "fallback"]
    """`fallback`: the call was the judge's to decide, and the judge gave no clear answer."""
    findings: Sequence[Finding]
    policy: PolicyStamp
    warnings: Sequence[Finding] = ()
    """The findings of rules with `severity: warn`. They have no part in the decision."""

    @property
    def allowed(self) -> bool:
        return self.decision == "allow"

    @property
    def failures(self) -> list[str]:
        return [finding.failure for finding in self.findings]

    def __bool__(self) -> bool:
        return self.allowed


def decision_as_json(decision: Decision, *, in_brief: bool = False) -> JsonObject:
    """In brief, it has no `findings`, and only names each warning."""
    policy = decision.policy
    answer: JsonObject = {
        "decision": decision.decision,
        "reason": decision.reason,
        "layer": decision.layer,
        "failures": decision.failures,
    }
    if not in_brief:
        answer["findings"] = list(map(finding_as_json, decision.findings))
    answer["policy"] = {"name": policy.name, "version": policy.version, "digest": policy.digest}
    if decision.warnings:
        answer["warnings"] = [
            each.failure if in_brief else finding_as_json(each) for each in decision.warnings
        ]
    return answer
