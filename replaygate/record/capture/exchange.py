"""A request and what came back, as a record for the trace readers."""

import re

from msgspec import Struct

from replaygate.errors import ReplaygateError
from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Json, JsonObject
from replaygate.record.capture.request import Request

# Other parts of a request, such as `tool_choice` and `metadata`, can look like calls.
_CONVERSATION_KEYS = (
    "model messages input contents system instructions systemInstruction system_instruction "
    "tools functions previous_response_id conversation"
).split()
_END_OF_TURN = re.compile(
    rb'"(?:finish_reason|finishReason|stop_reason)": *"\w|"response\.(?:completed|incomplete)"'
    rb'|"message_stop"|^data: ?\[DONE\]',
    re.MULTILINE,
)
_EVENT_STREAM = re.compile(rb"\s*(?:data|event|id|retry)?:")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")


class Exchange(Struct):
    """Filled in as the reply arrives, and before the agent has it, since the agent may end at any moment."""

    request: Request
    status: int | None = None
    chunks: list[bytes] = []
    ended: bool = False
    """The server's reply came to its end."""
    failure: str | None = None
    """Why there is no reply."""

    def sent(self) -> JsonObject:
        body = self.request.json()
        return {key: body[key] for key in _CONVERSATION_KEYS if body.get(key) is not None}

    def received(self) -> Json:
        """None unless the model came to the end of its turn. Raises ReplaygateError."""
        if self.status is None or not 200 <= self.status < 300:
            return None
        body = b"".join(self.chunks)
        try:
            if _EVENT_STREAM.match(body):
                value = _turn_in(self._events(body)) if _END_OF_TURN.search(body) else None
            else:
                value = parse_json(body)
        except ValueError as error:
            if not self.ended:
                return None
            raise ReplaygateError(f"the reply to {self.request!r} cannot be read: {error}") from None
        match value:
            case {"object": "response", "status": "queued" | "in_progress"}:
                raise ReplaygateError("a response was left to run in the background, which is not recorded")
            case {"error": error} if error:
                return None
        return value

    def why_unanswered(self) -> str:
        if self.failure:
            return self.failure
        if self.status is None or 200 <= self.status < 300:
            return f"the reply to {self.request!r} was not finished"
        return f"{self.request.route.origin} answered {self.request!r} with {self.status}"

    def _events(self, body: bytes) -> list[Json]:
        *blocks, rest = _BLANK_LINE.split(body)
        events = []
        for block in [*blocks, rest] if self.ended else blocks:
            data = b"\n".join(line[5:] for line in block.splitlines() if line.startswith(b"data:")).strip()
            if data and data != b"[DONE]":
                events.append(parse_json(data))
        return events


def _turn_in(events: list[Json]) -> Json:
    """The Responses API ends with the whole response, under the id that the next request may quote."""
    items = []
    for event in events:
        match event:
            case {"type": "response.output_item.done", "item": item}:
                items.append(item)
            case {"type": "response.completed" | "response.incomplete", "response": dict(whole)}:
                if output := whole.get("output") or items:
                    return whole | {"object": "response", "output": output}
    return events or None
