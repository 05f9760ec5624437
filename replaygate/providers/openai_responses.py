"""OpenAI's Responses API. Each request carries the whole conversation."""

from collections.abc import Sequence

from replaygate.model.trace import Event, JsonObject, Message, ToolDefinition
from replaygate.providers import openai_chat, responses_tools
from replaygate.providers.base import ProviderError, Reply, tool_declaration, tool_list, unfinished
from replaygate.providers.responses_tools import ARGUMENTS_KEY, call_item, result_item
from replaygate.traces import make_call, read_value

PATH = "/responses"
INPUT_TOKENS: tuple[str, ...] = ("input_tokens",)
OUTPUT_TOKENS = "output_tokens"
headers = openai_chat.headers
client_runs = responses_tools.client_runs

_CALLS = ("function_call", "custom_tool_call", *ARGUMENTS_KEY)
_NOT_CALLS = (
    "reasoning",
    "compaction",
    "current_time_reminder",
    "reasoning_deadline",
    "configuration_update",
)


def first_request(events: Sequence[Event], tools: Sequence[ToolDefinition]) -> JsonObject:
    items: list[JsonObject] = []
    for event in events:
        if isinstance(event, Message):
            items.append({"type": "message", "role": event.role, "content": event.text})
        else:
            item = call_item(event, tools)
            items += [item, result_item(item["type"], event)]
    return {"input": items} | tool_list(tools, _function)


def extend(request: JsonObject, reply: Reply) -> None:
    kinds = [item["type"] for item in reply.items if item["type"] in _CALLS]
    request["input"] += [*reply.items, *map(result_item, kinds, reply.calls)]


def read(response: JsonObject) -> Reply:
    if response.get("status") not in ("completed", None):
        details = response.get("incomplete_details") or {}
        raise unfinished("status", details.get("reason") or response["status"])
    texts, calls = [], []
    for item in response["output"]:
        # A built-in tool's call is in progress until the client has run it.
        is_waiting = item["type"] in ARGUMENTS_KEY and item.get("status") == "in_progress"
        if item.get("status") not in ("completed", None) and not is_waiting:
            raise unfinished("status", item["status"])
        if item["type"] == "message":
            texts += [part.get("text") or part.get("refusal") or "" for part in item["content"]]
        elif item["type"] == "function_call":
            calls.append(make_call(item["name"], item["arguments"], item["call_id"]))
        elif item["type"] in _CALLS:
            # Named and shaped as in a log, so that one policy judges both.
            calls += read_value([item], "the reply")[0].calls
        elif item["type"] not in _NOT_CALLS:
            raise ProviderError(f"the reply holds a {item['type']}, which cannot be recorded")
    return Reply("".join(texts), calls, response["output"])


def _function(tool: ToolDefinition) -> JsonObject:
    # The API's default is strict, which makes every optional argument required.
    return {"type": "function", "strict": False} | tool_declaration(tool, "parameters")
