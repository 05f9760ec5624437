"""Claude Code's PreToolUse hook: reads its event, and writes the answer."""

import os
from collections import Counter

from replaygate.checks.normalize import from_folder, with_absolute_paths
from replaygate.errors import InputError
from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import Finding
from replaygate.report.render.escaping import json_line, visible
from replaygate.service.decider import Decider
from replaygate.service.decision import Decision
from replaygate.service.proposal import Proposal
from replaygate.traces import describe

EVENT = "PreToolUse"
_PATH_CODES = frozenset({"path_not_allowed", "command_not_allowed"})
_METADATA_KEYS = ("session_id", "agent_id", "cwd", "permission_mode")


def read_event(event: Json, name: str, decider: Decider) -> Proposal:
    """Raises InputError."""
    if type(event) is not dict or event.get("tool_name") is None or event.get("tool_input") is None:
        raise InputError(name, None, f"expected `tool_name` and `tool_input`, but found {describe(event)}")
    if event.get("hook_event_name", EVENT) != EVENT:
        raise InputError(name, None, f"this is no {EVENT} event; list the hook under {EVENT} only")
    call = {"name": event["tool_name"], "arguments": event["tool_input"], "id": event.get("tool_use_id")}
    call |= {key: event[key] for key in _METADATA_KEYS if key in event}
    if "agent_type" in event:
        call["agent"] = event["agent_type"]
    if type(folder := event.get("cwd")) is str and os.path.isabs(folder):
        call = _resolve_relative_paths(call, folder, name, decider)
    proposal = decider.read(call, name)
    # A transcript grows long, and most calls are decided without it.
    if any(_wants_history(finding, decider) for finding in decider.gate.findings(proposal.trace)):
        from replaygate.service.transcript import read_history

        if (history := read_history(event)) is not None:
            return decider.read(call | history, name)
    return proposal


def _resolve_relative_paths(call: JsonObject, folder: str, name: str, decider: Decider) -> JsonObject:
    """The checks start a relative path from `paths.root`, but the agent starts it from its own folder.

    Rules and the judge should see a call as it was written, so it is rewritten only where that matters.
    """
    for rewrite in (with_absolute_paths, from_folder):
        rewritten = call | {"arguments": rewrite(call["arguments"], folder, decider.gate.policy)}
        if rewritten == call:
            continue
        before, after = (_codes(each, name, decider) for each in (call, rewritten))
        is_cleared = after < before and set(before - after) == {"path_not_allowed"}
        # A `cd` can also change how the rest of a command reads, so it never clears a finding.
        if (is_cleared and rewrite is with_absolute_paths) or not _PATH_CODES.isdisjoint(after - before):
            call = rewritten
    return call


def _codes(call: JsonObject, name: str, decider: Decider) -> Counter[str]:
    return Counter(finding.code for finding in decider.gate.findings(decider.read(call, name).trace))


def _wants_history(finding: Finding, decider: Decider) -> bool:
    if finding.code == "undecidable":
        return finding.rule is not None
    # A rule may read `approved`.
    approvals = decider.gate.policy.approvals
    turns_on_approval = finding.code == "approval_missing" or finding.rule is not None
    return turns_on_approval and approvals is not None and approvals.user_says is not None


def answer(decision: Decision) -> str | None:
    """No decision for a call that passes: `allow` would skip the user's own permission prompt."""
    if decision.allowed:
        notes = "; ".join(f"{each.failure}: {each.message}" for each in decision.warnings)
        return json_line({"systemMessage": f"replaygate warns: {visible(notes)}"}) if notes else None
    return _reply("deny" if decision.decision == "deny" else "ask", decision.reason)


def refusal(cause: str) -> str:
    return _reply("deny", f"The call could not be checked: {cause}")


def _reply(word: str, reason: str) -> str:
    decision = {"permissionDecision": word, "permissionDecisionReason": f"replaygate: {visible(reason)}"}
    return json_line({"hookSpecificOutput": {"hookEventName": EVENT} | decision})
