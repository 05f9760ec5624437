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


def decision_as_json(decision: Decision) -> JsonObject:
    policy = decision.policy
    warnings = [finding_as_json(finding) for finding in decision.warnings]
    return {
        "decision": decision.decision,
        "reason": decision.reason,
        "layer": decision.layer,
        "failures": decision.failures,
        "findings": [finding_as_json(finding) for finding in decision.findings],
        "policy": {"name": policy.name, "version": policy.version, "digest": policy.digest},
    } | ({"warnings": warnings} if warnings else {})
