"""The values that a stack file's `provider` can have. `record/replay/agents/` says how each one is run."""

from typing import Literal, TypeAlias

from msgspec import Struct

ProviderName: TypeAlias = Literal["openai", "anthropic", "command", "python"]
ApiName: TypeAlias = Literal["chat", "responses", "messages"]


class Provider(Struct, frozen=True, kw_only=True):
    required_key: str
    own_keys: tuple[str, ...]
    """A key listed here is an error with any provider that does not list it."""
    default_url: str | None = None
    """None for a provider that runs the user's own agent."""
    url_suffix: str = ""
    """Added to a base URL that lacks it, as the provider's SDK does."""
    api: ApiName | None = None
    """None if the stack file's `api` chooses."""


PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider(
        required_key="model", own_keys=("base_url", "api"), default_url="https://api.openai.com/v1"
    ),
    "anthropic": Provider(
        required_key="model",
        own_keys=("base_url",),
        default_url="https://api.anthropic.com",
        url_suffix="/v1",
        api="messages",
    ),
    "command": Provider(required_key="command", own_keys=("command",)),
    "python": Provider(required_key="python", own_keys=("python",)),
}
