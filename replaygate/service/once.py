"""Decides one call for a caller that waits: the checks, then the judge, then the log."""

from functools import partial

from replaygate.service.decider import Decider, judge_setting
from replaygate.service.decision import Decision
from replaygate.service.proposal import Proposal


def decide_once(
    proposal: Proposal,
    decider: Decider,
    log: str | None,
    *,
    dry_run: bool = False,
    shares_history: bool = False,
) -> Decision:
    """Raises ReplaygateError, and gives no answer, if the log cannot be written."""
    ruling = decider.rule(proposal)
    decision = ruling.decision
    if ruling.question is not None and judge_setting("URL"):
        from replaygate.service.judge import ask_once

        decision = ask_once(ruling, decider)
    if log is not None:
        from replaygate.service.audit import append_line, append_sharing_history, audit_line, stored_row

        line_of = partial(audit_line, decision=decision, dry_run=dry_run)
        if shares_history and proposal.trace.has_history:
            append_sharing_history(log, proposal, decider.gate, line_of)
        else:
            append_line(log, line_of(stored_row(proposal, decider.gate)))
    return decision
