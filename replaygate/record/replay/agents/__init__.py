"""Runs a stack's agent. Each provider has a line in `AGENTS`."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from replaygate.record.replay.agents import framework, model, process
from replaygate.record.replay.agents.base import Agent
from replaygate.record.replay.options import TrialOptions
from replaygate.stack.loading import Stack
from replaygate.stack.providers import ProviderName

AGENTS: dict[ProviderName, Callable[[Stack, TrialOptions], AbstractAsyncContextManager[Agent]]] = {
    "openai": model.open_model,
    "anthropic": model.open_model,
    "command": process.open_command,
    "python": process.open_python,
    "agent": framework.open_framework,
}


def open_agent(stack: Stack, options: TrialOptions) -> AbstractAsyncContextManager[Agent]:
    """Connections and processes that outlive a trial are closed when the block ends."""
    return AGENTS[stack.settings.provider](stack, options)
