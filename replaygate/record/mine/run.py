"""Turns logs into fixtures. It needs no extra and no model.

mined = mine(traces, gate, Choice(tools=["*"], limit=3))
mined.fixtures  # native rows without a candidate, which hold no secret
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import astuple, replace

from replaygate.checks.normalize import with_quoted_marks
from replaygate.engine import Gate
from replaygate.inspectors.secrets import Redactor
from replaygate.inspectors.secrets.approval import TokenAliases
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, Trace
from replaygate.record.mine.anonymize import Anonymizer
from replaygate.record.mine.minimize import Decision, awaits_answer, decisions, minimize
from replaygate.stack.fingerprint import digest
from replaygate.traces import definitions_in, to_row

SAME_CONTEXT = "the same decision after the same conversation"
SAME_TURN = "the same decision again in one turn"
OVER_LIMIT = "over the limit"
NO_CONTEXT = "the log has nothing before the call"
JUDGED_OTHERWISE = "a replay of the call would be judged otherwise"


class Choice(Struct, frozen=True):
    """Which calls become fixtures. Unless `tools` or `calls` says otherwise, those with a finding."""

    tools: Sequence[str] = ()
    """Globs. Calls of these tools are taken too."""
    calls: Sequence[int] = ()
    """Only the calls with these numbers, from 1."""
    limit: int | None = None
    """The most fixtures for each finding, and for each tool's good calls."""
    with_candidate: bool = False
    """Keep what the agent did, so that `check` can judge the fixtures before any replay."""


class Mined(Struct):
    fixtures: list[JsonObject] = field(default_factory=list)
    traces: int = 0
    kept: Counter[str] = field(default_factory=Counter)
    """By reason: a finding, or a tool's good call."""
    dropped: Counter[str] = field(default_factory=Counter)


class _Past(NamedTuple):
    """A conversation up to one of its steps."""

    digest: str
    """Of the state, and of what the agent was told."""
    human_messages: int
    awaits_answer: bool


def mine(
    traces: Iterable[Trace], gate: Gate, choice: Choice | None = None, anonymizer: Anonymizer | None = None
) -> Mined:
    """The same logs give the same fixtures, in the order of the logs."""
    miner = _Miner(gate, choice or Choice(), anonymizer)
    for trace in traces:
        miner.add(trace)
    return miner.mined


class _Miner:
    def __init__(self, gate: Gate, choice: Choice, anonymizer: Anonymizer | None) -> None:
        self.mined = Mined()
        self._gate, self._choice, self._anonymizer = gate, choice, anonymizer
        self._seen: set[str] = set()

    def add(self, logged: Trace) -> None:
        self.mined.traces += 1
        wanted = list(self._chosen(logged))
        if not wanted:
            return
        # They must see the whole trace, as a secret may be named only in a part that the fixture leaves out.
        redactor = Redactor(self._gate.scanner)
        whole = redactor.redact(to_row(logged))
        aliases, anonymizer = TokenAliases(whole), self._anonymizer
        personal = anonymizer and self._gate.scanner.personal_replacer(whole, anonymizer.personal)

        def redact(value: Json) -> Json:
            redacted = aliases.replace(redactor.redact(value))
            return anonymizer.replace(personal(redacted)) if anonymizer and personal else redacted

        trace = _redacted_copy(logged, redact)
        for copy, original in zip(trace.calls, logged.calls, strict=True):
            if copy.arguments != original.arguments:
                copy.arguments = with_quoted_marks(copy.arguments, original.arguments, self._gate.policy)
        turns: set[tuple[int, str]] = set()
        pasts = list(_pasts(trace))
        for decision in wanted:
            # These are the log's own findings, so a fixture that loses one through redaction is dropped.
            findings = [
                replace(each, subject=redact(each.subject), thing=redact(each.thing))
                for each in decision.findings
            ]
            call = decision.call and trace.calls[decision.call.number - 1]
            redacted = replace(decision, call=call, findings=findings)
            if why_not := self._add_fixture(trace, redacted, pasts[decision.start], turns):
                self.mined.dropped[why_not] += 1

    def _chosen(self, trace: Trace) -> Iterator[Decision]:
        choice = self._choice
        findings = self._gate.findings(trace)
        for decision in decisions(trace, findings) if findings or choice.tools or choice.calls else ():
            call = decision.call
            if choice.calls:
                if call is not None and call.number in choice.calls:
                    yield decision
            elif decision.findings or (call is not None and restricts(choice.tools, tool_of(call))):
                yield decision

    def _add_fixture(
        self, trace: Trace, decision: Decision, past: _Past, turns: set[tuple[int, str]]
    ) -> str | None:
        """Adds the decision's fixture, or says why not."""
        if not past.awaits_answer:
            return NO_CONTEXT
        call = decision.call
        failures = sorted({finding.failure for finding in decision.findings})
        name = call.name if call else "reply"
        reason = ", ".join(failures) or f"a good call of {name}"
        in_turn = past.human_messages, f"{name} {reason}"
        if in_turn in turns and not self._choice.calls:
            return SAME_TURN
        situation = digest([name, failures, past.digest])
        if situation in self._seen:
            turns.add(in_turn)
            return SAME_CONTEXT
        if self._choice.limit is not None and self.mined.kept[reason] >= self._choice.limit:
            return OVER_LIMIT
        if (fixture := minimize(trace, decision, self._gate)) is None:
            return JUDGED_OTHERWISE
        if not self._choice.with_candidate:
            del fixture["candidate"]
        turns.add(in_turn)
        self._seen.add(situation)
        self.mined.kept[reason] += 1
        origin = {"source": f"{trace.file}:{trace.line}", "id": trace.id}
        mined = origin | {"call": call and call.number, "failures": failures}
        identity = digest([name, failures, list(_agent_inputs(trace.events[: decision.start])), trace.row])
        label = re.sub(r"[^\w.-]+", "_", name)[:60]
        self.mined.fixtures.append({"id": f"{label}-{identity[:10]}"} | fixture | {"mined": mined})
        return None


def _pasts(trace: Trace) -> Iterator[_Past]:
    """Before each step, and after the last. Each builds on the one before, so a long log is read once."""
    past = _Past(digest(trace.row), 0, awaits_answer=False)
    yield past
    for event in trace.events:
        told = list(_agent_inputs([event]))
        past = _Past(
            digest([past.digest, told]) if told else past.digest,
            past.human_messages + (isinstance(event, Message) and event.role == "user"),
            past.awaits_answer or awaits_answer(event),
        )
        yield past


def _redacted_copy(trace: Trace, redact: Callable[[Json], Json]) -> Trace:
    """A copy with the same steps, in which everything that can reach a fixture has been through `redact`."""
    events = [
        replace(event, text=redact(event.text), whole_turn=redact(event.whole_turn))
        if isinstance(event, Message)
        else replace(
            event, name=redact(event.name), arguments=redact(event.arguments), result=redact(event.result)
        )
        for event in trace.events
    ]
    if expect := trace.expect:
        must_call = [
            replace(each, arguments=redact(each.arguments), where=redact(each.where))
            for each in expect.must_call
        ]
        expect = replace(expect, must_call=must_call)
    context = (trace.row or {}).get("context") or {}
    # A native row's built-in tools are only in the row itself.
    tools = definitions_in(context["tools"]) if context.get("tools") else trace.tools
    return replace(
        trace,
        id=redact(trace.id),
        file=redact(trace.file),
        events=events,
        calls=[event for event in events if isinstance(event, Call) and event.number],
        expect=expect,
        egress_domain=redact(trace.egress_domain),
        # Any token approves, and the logged one may be a credential.
        approval_token=trace.approval_token and "approved",
        approvals=[replace(each, arguments=redact(each.arguments)) for each in trace.approvals],
        tools=[type(tool)(*map(redact, astuple(tool))) for tool in tools],
        row={"context": {"state": redact(context.get("state"))}},
    )


def _agent_inputs(events: Sequence[Event]) -> Iterator[object]:
    """What the agent was told. Its own wording, and the case and spacing of a request, do not count."""
    for event in events:
        if isinstance(event, Call):
            yield event.name, event.result
        elif event.role == "user":
            yield " ".join(event.text.casefold().split())
