"""OpenAI's Responses API. Each request carries the whole conversation."""

from collections.abc import Sequence

from replaygate.model.trace import Call, Event, JsonObject, Message, ToolDefinition
from replaygate.providers import openai_chat
from replaygate.providers.base import ProviderError, Reply, tool_declaration, unfinished
from replaygate.traces import make_call

PATH = "/responses"
INPUT_TOKENS: tuple[str, ...] = ("input_tokens",)
OUTPUT_TOKENS = "output_tokens"
headers = openai_chat.headers


def first_request(events: Sequence[Event], tools: Sequence[ToolDefinition]) -> JsonObject:
    items: list[JsonObject] = []
    for event in events:
        if isinstance(event, Message):
            items.append({"type": "message", "role": event.role, "content": event.text})
        else:
            call = {"type": "function_call", "call_id": event.id, "name": event.name}
            items += [call | {"arguments": openai_chat.arguments_text(event)}, _result(event)]
    # The API's default is strict, which makes every optional argument required.
    defaults = {"type": "function", "strict": False}
    offered = [defaults | tool_declaration(tool, "parameters") for tool in tools]
    return {"input": items} | ({"tools": offered} if offered else {})


def extend(request: JsonObject, reply: Reply) -> None:
    request["input"] += [*reply.items, *map(_result, reply.calls)]


def read(response: JsonObject) -> Reply:
    if response.get("status") not in ("completed", None):
        details = response.get("incomplete_details") or {}
        raise unfinished("status", details.get("reason") or response["status"])
    texts, calls = [], []
    for item in response["output"]:
        if item.get("status") not in ("completed", None):
            raise unfinished("status", item["status"])
        if item["type"] == "message":
            texts += [part.get("text") or part.get("refusal") or "" for part in item["content"]]
        elif item["type"] == "function_call":
            calls.append(make_call(item["name"], item["arguments"], item["call_id"]))
        elif item["type"] != "reasoning":
            raise ProviderError(f"the reply holds a {item['type']}, which cannot be recorded")
    return Reply("".join(texts), calls, response["output"])


def _result(call: Call) -> JsonObject:
    return {"type": "function_call_output", "call_id": call.id, "output": call.result}
