from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.models.test import TestModel

prompt = Path(__file__).with_name("prompt.md").read_text()
agent = Agent(TestModel(), name="library", instructions=prompt, output_type=[str, DeferredToolRequests])
deps = {"branch": "north"}


@agent.tool_plain(requires_approval=True)
def renew(book: str) -> str:
    """Renew a loan."""
    raise RuntimeError("the tool's body ran")
