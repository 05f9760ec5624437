"""What every provider's agent must offer."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from replaygate.model.trace import JsonObject
from replaygate.providers.base import Tokens
from replaygate.record.replay.case import Case


class AgentResult(Struct):
    candidate: JsonObject
    """Not yet redacted."""
    stopped: str = "finished"
    missing_result: str | None = None
    """The first tool whose call the fixture had no result for."""
    files: Sequence[str] = ()
    """The absolute paths that the agent has imported or read."""
    traffic: JsonObject | None = None
    """The exchanges with the model, as they may be stored."""


class Agent(Protocol):
    tokens: Tokens | None
    """The total of all runs so far, or None if the agent does not report it."""

    async def run(self, case: Case) -> AgentResult:
        """Several runs may overlap. Raises ReplaygateError, after which the agent must still be usable."""
