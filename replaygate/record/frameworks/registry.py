"""The frameworks that a worker can run. A new one is a module that fits `Framework`, and a line here."""

from typing import Any, Protocol

from . import langchain, openai_agents, pydantic_ai
from .conversation import Conversation
from .inventory import Tool


class Framework(Protocol):
    NAME: str
    ENVIRONMENT: dict[str, str]
    """Turns off what the framework would send to its makers."""

    def install(self) -> None:
        """Arranges to intercept tools once the framework is imported. It imports nothing itself."""

    def owns(self, agent: Any) -> bool: ...

    def check(self, agent: Any) -> None:
        """Refuses an agent with a tool that cannot be kept from running, if that shows before a run."""

    async def tools(self, agent: Any, deps: Any) -> list[Tool]:
        """The tools that can be found without a run, those of inner agents too."""

    async def run(self, agent: Any, deps: Any, conversation: Conversation) -> None:
        """Runs the agent until it ends or waits, and resumes each pause that the fixture answers."""


FRAMEWORKS: tuple[Framework, ...] = (langchain, openai_agents, pydantic_ai)
