"""Decides one call for a caller that waits: the checks, then the judge, then the log."""

from replaygate.service.decider import Decider, judge_setting
from replaygate.service.decision import Decision
from replaygate.service.proposal import Proposal


def decide_once(proposal: Proposal, decider: Decider, log: str | None, *, dry_run: bool = False) -> Decision:
    """Raises ReplaygateError, and gives no answer, if the log cannot be written."""
    ruling = decider.rule(proposal)
    decision = ruling.decision
    if ruling.question is not None and judge_setting("URL"):
        from replaygate.service.judge import ask_once

        decision = ask_once(ruling, decider)
    if log is not None:
        from replaygate.service.audit import append_line, audit_line, stored_row

        append_line(log, audit_line(stored_row(proposal, decider.gate), decision, dry_run=dry_run))
    return decision
