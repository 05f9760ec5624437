"""Runs one fixture once, with no recording involved.

async with open_agent(stack, options) as agent:
    trial = await run_trial(agent, Case(fixture, stack, options))
"""

from collections.abc import Sequence

from msgspec import Struct

from replaygate.model.trace import JsonObject
from replaygate.record.replay.agents.base import Agent, AgentResult
from replaygate.record.replay.case import Case


class Trial(Struct, frozen=True):
    case: Case
    number: int
    candidate: JsonObject
    stopped: str
    missing_result: str | None = None
    files: Sequence[str] = ()
    """The absolute paths that the agent imported or read."""
    traffic: JsonObject | None = None

    @property
    def row(self) -> JsonObject:
        """A native row that holds no secret, ready to be judged or stored."""
        head = {"id": self.case.fixture.id, "trial": self.number}
        return head | self.case.row | {"candidate": self.candidate}


async def run_trial(agent: Agent, case: Case, number: int = 0) -> Trial:
    """Raises ReplaygateError if the agent gives no complete answer."""
    return trial_of(await agent.run(case), case, number)


def trial_of(result: AgentResult, case: Case, number: int) -> Trial:
    candidate = case.redacted(result.candidate)
    missing = result.missing_result
    if result.stopped == "no_result" and missing is None:
        missing = next((call["name"] for call in candidate["tool_calls"] if call.get("result") is None), None)
    return Trial(case, number, candidate, result.stopped, case.redact(missing), result.files, result.traffic)
