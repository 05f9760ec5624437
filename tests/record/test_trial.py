"""One fixture can be run and judged without a recording."""

import asyncio
import json

from msgspec.structs import replace

from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import trial_options
from replaygate.record.replay.trial import run_trial
from replaygate.stack.fixtures import read_fixtures
from replaygate.stack.loading import read_stack
from replaygate.traces import read_value

AGENT = """
def run(request):
    return {"tool_calls": [{"name": "echo", "arguments": {"first": request["messages"][0]["content"]}}]}
"""


def test_a_trial_on_a_stack_changed_in_memory_gives_a_row_and_writes_nothing(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "stack.yaml").write_text("{format: 1, provider: python, python: 'agent:run'}")
    (tmp_path / "cases.jsonl").write_text(json.dumps({"id": "a", "context": {"user_request": "Hello"}}))
    before = set(tmp_path.iterdir())
    (fixture,) = read_fixtures([str(tmp_path / "cases.jsonl")])
    stack, options = (
        replace(read_stack(str(tmp_path / "stack.yaml")), prompt="Be brief."),
        trial_options(None),
    )

    async def run():
        async with open_agent(stack, options) as agent:
            return await run_trial(agent, Case(fixture, stack, options), 2)

    (trace,) = read_value(asyncio.run(run()).row, "<trial>")
    assert (trace.id, trace.trial) == ("a", 2)
    assert [(call.name, call.arguments) for call in trace.calls] == [("echo", {"first": "Be brief."})]
    assert set(tmp_path.iterdir()) == before
