"""Runs and judges single trials, one at a time, within a budget of requests."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.providers.base import ProviderError, Tokens, UnfinishedError
from replaygate.record.access import RETRIES, TIMEOUT, key_for
from replaygate.record.diagnose.failure import Symptom, symptoms_of
from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.agents.base import Agent
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import TrialOptions
from replaygate.record.replay.output import recorded_row
from replaygate.record.replay.trial import run_trial
from replaygate.stack.fixtures import Fixture
from replaygate.stack.loading import Stack
from replaygate.stack.recording import Recording
from replaygate.traces import read_value

MAX_REQUESTS = 200

# These say nothing about what was sent, so going on would only mislead the search.
_OUTAGES = (401, 408, 429, 502, 503, 504, 529)


class Limits(Struct, frozen=True):
    max_requests: int = MAX_REQUESTS
    timeout: float = TIMEOUT
    retries: int = RETRIES


class BudgetSpentError(Exception):
    pass


class Trials:
    """A request is a model's turn, or one run of an agent that does not report its turns."""

    def __init__(self, gate: Gate, recording: Recording, limits: Limits, advance: Callable[[], None]) -> None:
        self.requests = 0
        self.tokens = Tokens()
        self.last_error = ""
        self.files: set[str] = set()
        """The absolute paths that the agent has imported or read."""
        self._gate, self._recording, self._advance = gate, recording, advance
        self._budget = limits.max_requests
        self._options = TrialOptions(gate.scanner, gate.policy, limits.timeout, limits.retries)
        self._loop, self._lifetime = asyncio.Runner(), AsyncExitStack()
        self._agent: Agent | None = None
        self._max_steps = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self.close_agent()

    def check(self, stack: Stack, fixture: Fixture) -> None:
        """Raises ReplaygateError if the stack may not run, lacks its key, or cannot be given the fixture."""
        Case(fixture, stack, self._options)
        key_for(stack)

    def run(self, stack: Stack, fixture: Fixture) -> Collection[Symptom] | None:
        """None if there is no answer, as when the agent does not import. Raises BudgetSpentError.

        The agent stays open for the next trial, so call `close_agent` before changing the stack.
        """
        if (left := self._budget - self.requests) <= 0:
            raise BudgetSpentError
        steps = min(stack.settings.max_steps, left)
        try:
            case = Case(fixture, stack, self._options)
            agent = self._open(replace(stack, settings=replace(stack.settings, max_steps=steps)))
            self._spend(1)
            trial = self._loop.run(run_trial(agent, case))
        except ReplaygateError as error:
            if _is_outage(error, stack):
                raise
            self.last_error = str(error)
            self.close_agent()
            return None
        self.files.update(trial.files)
        (trace,) = read_value(recorded_row(trial, self._recording, {}), fixture.file, fixture.line)
        if stack.settings.url or stack.settings.agent:
            turns = max((call.turn or 1 for call in trace.calls), default=0) + (trial.stopped == "finished")
            self._spend(min(turns, steps) - 1)
        if trial.stopped == "max_steps" and steps < stack.settings.max_steps:
            raise BudgetSpentError
        return symptoms_of(trace, self._gate)

    def close_agent(self) -> None:
        if self._agent is None:
            return
        if (used := self._agent.tokens) is not None:
            self.tokens.input += used.input
            self.tokens.output += used.output
        self._agent = None
        self._loop.run(self._lifetime.aclose())

    def _open(self, stack: Stack) -> Agent:
        if self._agent is None or self._max_steps != stack.settings.max_steps:
            self.close_agent()
            self._agent = self._loop.run(self._lifetime.enter_async_context(open_agent(stack, self._options)))
            self._max_steps = stack.settings.max_steps
        return self._agent

    def _spend(self, requests: int) -> None:
        for _ in range(requests):
            self.requests += 1
            self._advance()


def _is_outage(error: ReplaygateError, stack: Stack) -> bool:
    if not isinstance(error, ProviderError) or isinstance(error, UnfinishedError):
        return False
    # An exception in the user's own agent has no status either.
    return error.status in _OUTAGES or (error.status is None and stack.settings.url is not None)
