"""`init --from`: a policy and fixtures, from logs of an agent that behaves well."""

from collections.abc import Iterable, Iterator, Sequence

from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets.rows import redacted_row
from replaygate.model.trace import JsonObject, Trace
from replaygate.output.console import tell
from replaygate.policy.document import parse_document
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.record.mine.run import Choice, mine
from replaygate.report.render.escaping import json_line
from replaygate.review.corpus import read_traces
from replaygate.review.learn.learning import learn_policy
from replaygate.traces import read_value, to_row

_FIXTURES_A_TOOL = 3


def starter_files(
    logs: Sequence[str], policy_file: str, *, keeps_policy: bool, for_replay: bool
) -> tuple[str, str]:
    """The text of a policy, empty if one is kept, and the text of fixtures that pass it."""
    traces = list(read_traces(logs, tell))
    if keeps_policy:
        policy, gate = "", Gate.load(policy_file)
    else:
        policy = learn_policy(traces, "boundary")
        gate = Gate(ResolvedPolicy(parse_document(policy.encode(), policy_file, []), []))
    mined = mine(traces, gate, Choice(tools=["*"], limit=_FIXTURES_A_TOOL, with_candidate=True))
    fixtures = list(_passing(mined.fixtures, gate))
    mined_tools = {call["name"] for fixture in fixtures for call in fixture["candidate"]["tool_calls"]}
    if not for_replay:  # A whole trace leaves an agent nothing to answer.
        fixtures += _whole_traces(traces, gate, mined_tools)
    if not fixtures:
        command = "check" if keeps_policy else "policy learn"
        raise ReplaygateError(
            "no call in the logs passes the policy, so there is no fixture to write. "
            f"To see why, give the logs to `replaygate {command}`"
        )
    return policy, "".join(json_line(fixture) + "\n" for fixture in fixtures)


def _passing(rows: Iterable[JsonObject], gate: Gate) -> Iterator[JsonObject]:
    """What the logs get away with by a waiver is no example to keep."""
    return (row for row in rows if not any(map(gate.findings, read_value(row, "<fixture>"))))


def _whole_traces(traces: Sequence[Trace], gate: Gate, seen: set[str]) -> Iterator[JsonObject]:
    """A call with nothing before it cannot be mined. A trace that shows such a tool is kept whole."""
    for number, trace in enumerate(traces, 1):
        if tools := {call.name for call in trace.calls} - seen:
            row = redacted_row(to_row(trace), gate.scanner) | {"id": f"logged-{number}", "trial": 0}
            row.pop("recording", None)
            for fixture in _passing([row], gate):
                seen |= tools
                yield fixture
