"""What every model API has in common."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from msgspec import Struct, field

from replaygate.errors import ReplaygateError
from replaygate.model.trace import BuiltInTool, Call, Event, JsonObject, ToolDefinition, Usage
from replaygate.stack.loading import StrictTool
from replaygate.stack.providers import ApiName

NO_PARAMETERS: JsonObject = {"type": "object", "properties": {}}
HIDDEN_KEY = "<secret:api_key:0>"
# Local servers take any word as a key, and such a word in a reply is no leak.
_SHORTEST_REAL_KEY = 12


class ProviderError(ReplaygateError):
    """There is no complete reply. The text may quote the server, but never holds the key."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class UnfinishedError(ProviderError):
    """The server answered, but the reply is cut short, filtered or empty."""


class Endpoint(Struct, frozen=True, kw_only=True):
    url: str
    """In full, as in `https://host/v1/chat/completions`."""
    model: str
    api: ApiName = "chat"
    key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """Named in lower case. They take the place of the API's own."""
    header_secrets: tuple[str, ...] = ()
    params: JsonObject = field(default_factory=dict)
    timeout: float = 120
    """Seconds for one whole attempt."""
    retries: int = 4

    @property
    def secrets(self) -> list[str]:
        """The longest first, since one may contain another."""
        return sorted(filter(None, [self.key, *self.header_secrets]), key=len, reverse=True)

    def __repr__(self) -> str:
        return f"Endpoint({self.api}, {self.model})"


class Tokens(Struct):
    input: int = 0
    output: int = 0


class Reply(Struct):
    """A turn that the model finished."""

    text: str
    calls: list[Call]
    items: list[JsonObject]
    """The turn as the API wants it back, with any reasoning and signatures."""
    usage: Usage | None = None


class Api(Protocol):
    """A module that speaks one API. In the events that it is given, each call has an id and a text result."""

    PATH: str
    """What follows the base URL."""
    INPUT_TOKENS: tuple[str, ...]
    """The keys of a response's `usage` that add up to its input tokens."""
    OUTPUT_TOKENS: str

    def headers(self, key: str | None) -> dict[str, str]: ...

    def client_runs(self, entry: JsonObject) -> bool:
        """Whether a definition is one of this API's built-in tools, and the provider does not run it."""

    def first_request(self, events: Sequence[Event], tools: Sequence[ToolDefinition]) -> JsonObject:
        """The first request, without the model and the parameters."""

    def extend(self, request: JsonObject, reply: Reply) -> None:
        """Adds a reply, and the results that its calls have been given."""

    def read(self, response: JsonObject) -> Reply:
        """Raises ProviderError for a turn that was not finished."""


def unfinished(field_name: str, reason: object) -> UnfinishedError:
    if reason in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return UnfinishedError(f"the reply was cut short ({field_name}: {reason}); raise the token limit")
    if reason in ("content_filter", "refusal"):
        return UnfinishedError(f"the provider filtered the reply ({field_name}: {reason})")
    return UnfinishedError(f"the model did not finish its reply ({field_name}: {reason})")


def tool_declaration(tool: ToolDefinition, schema_key: str) -> JsonObject:
    described = {"description": tool.description} if tool.description else {}
    strict = {"strict": True} if isinstance(tool, StrictTool) else {}
    return {"name": tool.name, **described, schema_key: tool.parameters or NO_PARAMETERS, **strict}


def tool_list(
    tools: Sequence[ToolDefinition], as_function: Callable[[ToolDefinition], JsonObject]
) -> JsonObject:
    """The `tools` of a request, which must be absent rather than empty."""
    entries = [tool.definition if isinstance(tool, BuiltInTool) else as_function(tool) for tool in tools]
    return {"tools": entries} if entries else {}


def hide_keys(data: bytes, keys: Iterable[str]) -> bytes:
    """Replaces the longest key first, since one key may contain another."""
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= _SHORTEST_REAL_KEY:
            data = data.replace(key.encode(errors="replace"), HIDDEN_KEY.encode())
    return data
