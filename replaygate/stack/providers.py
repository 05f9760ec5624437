"""The values that a stack file's `provider` can have. `record/replay/agents/` says how each one is run."""

from typing import Literal, TypeAlias

from msgspec import Struct

ProviderName: TypeAlias = Literal["openai", "anthropic", "command", "python", "agent"]
ApiName: TypeAlias = Literal["chat", "responses", "messages"]


class Provider(Struct, frozen=True, kw_only=True):
    required_key: str
    own_keys: tuple[str, ...]
    """A key listed here is an error with any provider that does not list it."""
    refused_keys: tuple[str, ...] = ()
    """Keys that the other providers take, and that would have no effect with this one."""
    default_url: str | None = None
    """None for a provider that runs the user's own agent."""
    url_suffix: str = ""
    """Added to a base URL that lacks it, as the provider's SDK does."""
    api: ApiName | None = None
    """None if the stack file's `api` chooses."""
    copies_approvals: bool = True
    """False where a fixture's approvals only answer the agent's own pauses."""


PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider(
        required_key="model", own_keys=("base_url", "api", "headers"), default_url="https://api.openai.com/v1"
    ),
    "anthropic": Provider(
        required_key="model",
        own_keys=("base_url", "headers"),
        default_url="https://api.anthropic.com",
        url_suffix="/v1",
        api="messages",
    ),
    "command": Provider(required_key="command", own_keys=("command",)),
    "python": Provider(required_key="python", own_keys=("python", "interpreter")),
    "agent": Provider(
        required_key="agent",
        own_keys=("agent", "interpreter", "deps", "run_tools"),
        refused_keys=("model", "system_prompt", "tools", "params"),
        copies_approvals=False,
    ),
}
