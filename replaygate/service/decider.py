"""What the deterministic checks say about a live call, and what they leave to the judge."""

import os
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from replaygate.checks.selection import KeyNames
from replaygate.engine import Gate
from replaygate.errors import InputError
from replaygate.inspectors.jsontext import as_json
from replaygate.inspectors.toolnames import Tool, restricts, tool_of
from replaygate.masking import masked_verdict
from replaygate.model.trace import Json, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import CALL_SECTIONS, JudgeOptions
from replaygate.service.decision import Decision
from replaygate.service.proposal import Proposal, parse_body
from replaygate.traces import read_live_call

_REVIEW_CODES = ("approval_missing", "undecidable")
_NO_ANSWER = "The judge must decide this call, but {}."


class Ruling(Struct, gc=False):
    decision: Decision
    """For a call that is left to the judge, this is the answer if no judge is configured."""
    question: str | None = None
    """The call as masked JSON, if it is left to the judge."""

    def unanswered(self, cause: str) -> Decision:
        return replace(self.decision, reason=_NO_ANSWER.format(cause))


class Decider:
    """Waivers name recorded traces, so none applies here."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.judge_options = gate.policy.judge
        self.review: Literal["review", "escalate"] = "escalate" if gate.policy.is_gatekeeper else "review"
        self._stamp = gate.policy.stamp
        self._passed = Ruling(Decision("allow", "The call passes every check.", "rules", (), self._stamp))
        sections = (getattr(gate.policy, name) for name in CALL_SECTIONS)
        self._checked_arguments = KeyNames(key for each in sections for key in getattr(each, "arguments", ()))

    def read(self, value: Json, name: str) -> Proposal:
        return Proposal(*read_live_call(value, name, self._checked_arguments.entry_for))

    def read_body(self, body: bytes, name: str) -> Proposal:
        """Raises InputError, with its secrets masked."""
        try:
            return self.read(parse_body(body, name), name)
        except InputError as error:
            raise InputError(error.file, error.line, self.gate.scanner.mask(error.cause)) from None

    def rule(self, proposal: Proposal) -> Ruling:
        trace = proposal.trace
        if not (findings := self.gate.findings(trace)):
            return self._ruling(trace, findings)
        verdict = masked_verdict(trace, findings, self.gate.scanner)
        ruling = self._ruling(trace, verdict.failing)
        warnings = [finding for finding in verdict.findings if finding.status == "warning"]
        return replace(ruling, decision=replace(ruling.decision, warnings=warnings)) if warnings else ruling

    def _ruling(self, trace: Trace, findings: list[Finding]) -> Ruling:
        judge_options = self.judge_options
        if judge_options is not None and _needs_judge(tool_of(trace.calls[0]), findings, judge_options):
            word = self.review if judge_options.on_failure == "review" else "deny"
            reason = _NO_ANSWER.format("none is configured (GATE_LLM_URL is not set)")
            return Ruling(Decision(word, reason, "fallback", findings, self._stamp), self._question(trace))
        if not findings:
            return self._passed
        denials = [finding for finding in findings if finding.code not in _REVIEW_CODES]
        first, others = (denials or findings)[0], len(findings) - 1
        reason = f"{first.failure}: {first.message}" + (f" (and {others:,} more)" if others else "")
        return Ruling(Decision("deny" if denials else self.review, reason, "rules", findings, self._stamp))

    def _question(self, trace: Trace) -> str:
        """The call alone. What its agent says about it, such as an `intent`, is no evidence."""
        scanner, call = self.gate.scanner, trace.calls[0]
        # A password that a tool returned earlier is known by the key that it had there.
        known = scanner.secrets_in((trace.row or {}).get("context")) if trace.has_history else []
        masked = scanner.mask_json({"tool": call.name, "arguments": call.arguments}, known)
        # Escaped, a value cannot spell the marks with which most chat templates start a new turn.
        return as_json(masked).replace("<|", "\\u003c|")


def judge_setting(name: str) -> str:
    return os.environ.get(f"GATE_LLM_{name}", "").strip()


def _needs_judge(tool: Tool, findings: list[Finding], judge_options: JudgeOptions) -> bool:
    if not findings:
        return restricts(judge_options.tools, tool)
    causes = {(finding.code, finding.policy and finding.policy.entry) for finding in findings}
    return judge_options.unlisted and causes == {("approval_missing", "tools.default")}
