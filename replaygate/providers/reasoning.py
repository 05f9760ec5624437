"""Some servers want their model's reasoning back with each call. A fixture's history has none."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from msgspec import Struct

from replaygate.model.trace import JsonObject
from replaygate.providers.base import Endpoint

NO_SIGNATURE = "skip_thought_signature_validator"
"""What Gemini takes for a call that it did not make."""


class Requirement(Struct, frozen=True):
    host: str
    models: str
    """A pattern for the names of the models that have it."""
    field: str
    """What the server names when it refuses a request for the lack of it."""
    fill: Callable[[JsonObject], JsonObject]
    """Completes an assistant message that has calls."""

    def applies_to(self, endpoint: Endpoint) -> bool:
        return urlsplit(endpoint.url).hostname == self.host or bool(re.search(self.models, endpoint.model))

    def met(self, request: JsonObject) -> JsonObject:
        messages = [self.fill(each) if each.get("tool_calls") else each for each in request["messages"]]
        return request | {"messages": messages}


def _with_signature(message: JsonObject) -> JsonObject:
    first, *rest = message["tool_calls"]
    unsigned = {"extra_content": {"google": {"thought_signature": NO_SIGNATURE}}}
    return message | {"tool_calls": [unsigned | first, *rest]}


def _with_reasoning(message: JsonObject) -> JsonObject:
    return {"reasoning_content": ""} | message


# For the chat API. Other servers refuse fields that they do not know, so these are not sent to all.
REQUIREMENTS = (
    Requirement("generativelanguage.googleapis.com", r"(^|/)gemini-", "thought_signature", _with_signature),
    Requirement("api.deepseek.com", r"^deepseek-(?!r1)", "reasoning_content", _with_reasoning),
)
