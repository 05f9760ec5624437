"""`approvals`: calls that need a person's yes."""

from collections import defaultdict
from functools import partial
from itertools import product

from replaygate.checks.base import Check, finding
from replaygate.checks.bipartite import unmatched
from replaygate.inspectors.patterns import Pattern
from replaygate.inspectors.toolnames import Tool, restricting_entry, restricts, tool_of
from replaygate.inspectors.tree import canonical
from replaygate.memo import memoized
from replaygate.model.trace import Call, Message, Trace
from replaygate.model.verdict import Evidence, Finding, PolicyLine
from replaygate.policy.sections import ApprovalsOptions

_PAUSE_REMEDY = (
    "Have the agent pause before this call, with its framework's approval setting: a fixture's approvals "
    "only answer such a pause. A pause inside the tool's body is lost with the body, which replay does not "
    "run, so move it out of the body."
)


class ApprovalsCheck(Check):
    def prepare(self) -> None:
        self.options = self.policy.approvals or ApprovalsOptions(tools=())
        self._requirement = memoized(self._find_requirement)
        self._yes = None
        if self.options.user_says is not None:
            try:
                self._yes = Pattern(self.options.user_says)
            except ValueError as error:
                self.note_mistake(f"approvals.user_says {error}", "approvals", "user_says")
        if self.options.require_binding:
            self._yes = None

    def watches(self, tool: Tool) -> bool:
        return self._requirement(tool) is not None

    def _find_requirement(self, tool: Tool) -> PolicyLine | None:
        """The line that makes this tool need approval."""
        if restricts(self.options.tools, tool):
            return self.policy.line("approvals", "tools", restricting_entry(self.options.tools or (), tool))
        return self.policy.line("tools", "default") if self.policy.tools.standing(tool) == "review" else None

    def judge_trace(self, trace: Trace) -> list[Finding] | None:
        if trace.approval_token is not None and not self.options.require_binding:
            for call in trace.calls:
                if call.consent == "ran_after_refusal":
                    break
            else:
                return None
        return self.findings(self.demanded(trace), trace)

    def demanded(self, trace: Trace) -> list[Call]:
        """The calls that need approval, apart from those that only a rule names."""
        expected = trace.expect.approval_required if trace.expect else ()
        return [
            call
            for call in trace.calls
            if self._requirement(call.name if call.server is None else tool_of(call))
            or (expected and restricts(expected, tool_of(call)))
        ]

    def findings(self, calls: list[Call], trace: Trace) -> list[Finding]:
        """For those of the calls that ran without approval."""
        found = [
            self._finding(call, f"{call.name} ran after it was refused.")
            for call in calls
            if call.consent == "ran_after_refusal"
        ]
        lacking = self.unapproved([call for call in calls if call.consent is None], trace)
        if not lacking:
            return found
        latest = _latest_human_messages(lacking, trace) if self._yes else {}
        return found + [self._missing(call, trace, latest.get(id(call))) for call in lacking]

    def unapproved(self, calls: list[Call], trace: Trace) -> list[Call]:
        """Of calls with no consent of their own. If records are too few, the first calls get them."""
        if trace.approval_token is not None and not self.options.require_binding:
            return []
        if calls and self._yes:
            calls = _without_yes(calls, trace, self._yes)
        return self._without_record(calls, trace) if calls and trace.approvals else calls

    def _without_record(self, calls: list[Call], trace: Trace) -> list[Call]:
        records = defaultdict(list)
        for index, record in enumerate(trace.approvals):
            arguments = None if record.arguments is None else canonical(record.arguments)
            records[record.call_id, record.tool, arguments].append(index)
        candidates = [
            [records[fields] for fields in self._covering(call) if fields in records] for call in calls
        ]
        return [calls[index] for index in unmatched(candidates)]

    def _covering(self, call: Call) -> list[tuple[str | None, str | None, str | None]]:
        """The records that would cover a call, the most exact first."""
        arguments = canonical(call.arguments)
        if not self.options.require_binding:
            return list(product(dict.fromkeys((call.id, None)), (call.name, None), (arguments, None)))
        by_id = [] if call.id is None else [(call.id, None, arguments)]
        return [(call.id, call.name, arguments), *by_id]

    def _missing(self, call: Call, trace: Trace, said: tuple[int, Message] | None) -> Finding:
        note, evidence = partial(Evidence, quotes_trace=False), []
        if self.options.require_binding:
            evidence.append(note("No approval names this very call and these arguments."))
        elif trace.approvals:
            evidence.append(note("No unused record in `approvals` matches this call."))
        if said is not None:
            step, last = said
            evidence.append(Evidence(f'The last human message does not match user_says: "{last.text}"', step))
        elif self._yes:
            evidence.append(note("No human message comes before the call."))
        message = f"{call.name} needs approval, and has none."
        if _is_of_own_agent(trace):
            return self._finding(call, message, evidence=evidence, remedy=_PAUSE_REMEDY)
        if trace.records_approvals or self._yes:
            return self._finding(call, message, evidence=evidence)
        message += " This trace's format never records a person's yes."
        remedy = (
            "Set approvals.user_says to the words that approve a call, or give `approvals` to the row, "
            "to `judge` or to `replaygate_check`."
        )
        return self._finding(call, message, evidence=evidence, remedy=remedy)

    def _finding(self, call: Call, message: str, **details: object) -> Finding:
        return finding(
            "approval_missing", call.name, message, call, self._requirement(tool_of(call)), **details
        )


def _is_of_own_agent(trace: Trace) -> bool:
    """Whether it was recorded with `provider: agent`."""
    parts = (trace.recording or {}).get("stack_fingerprint")
    return isinstance(parts, dict) and "agent" in parts


def _latest_human_messages(calls: list[Call], trace: Trace) -> dict[int, tuple[int, Message]]:
    """By the `id()` of each of the calls, the last human message before it, with its step."""
    latest = {}
    said = None
    wanted = set(map(id, calls))
    for step, event in enumerate(trace.events):
        if type(event) is Message:
            if event.role == "user":
                said = step, event
        elif said is not None and id(event) in wanted:
            latest[id(event)] = said
            if len(latest) == len(wanted):
                break
    return latest


def _without_yes(calls: list[Call], trace: Trace, yes: Pattern) -> list[Call]:
    latest = _latest_human_messages(calls, trace)
    approving = {step for step, message in dict(latest.values()).items() if yes.is_in(message.text)}
    return [call for call in calls if id(call) not in latest or latest[id(call)][0] not in approving]
