"""Anthropic's Messages API."""

from collections.abc import Sequence

from replaygate.model.trace import Call, Event, JsonObject, ToolDefinition
from replaygate.providers.base import ProviderError, Reply, tool_declaration, tool_list, unfinished
from replaygate.traces import make_call

PATH = "/messages"
INPUT_TOKENS: tuple[str, ...] = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
OUTPUT_TOKENS = "output_tokens"
MAX_TOKENS = 4096
"""The API requires a limit. `params` can give another."""

_CLIENT_TOOLS = ("bash_", "text_editor_", "computer_", "browser_", "memory_", "wait_")


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def client_runs(entry: JsonObject) -> bool:
    kind = str(entry.get("type"))
    return kind.startswith(_CLIENT_TOOLS) and kind[-8:].isdigit()


def first_request(events: Sequence[Event], tools: Sequence[ToolDefinition]) -> JsonObject:
    system: list[str] = []
    messages: list[JsonObject] = []
    for event in events:
        if isinstance(event, Call):
            use = {"type": "tool_use", "id": event.id, "name": event.name, "input": event.arguments}
            _add(messages, "assistant", use)
            _add(messages, "user", _result(event))
        elif event.role == "system" and not messages:
            system.append(event.text)
        elif event.text.strip():
            _add(messages, "assistant" if event.role == "assistant" else "user", _text(event.text))
    request: JsonObject = {"max_tokens": MAX_TOKENS, "messages": messages}
    if system:
        request["system"] = "\n\n".join(system)
    return request | tool_list(tools, _tool)


def extend(request: JsonObject, reply: Reply) -> None:
    uses = [block for block in reply.items if block["type"] == "tool_use"]
    results = [
        _result(call) | ({"toolset_name": use["toolset_name"]} if use.get("toolset_name") else {})
        for use, call in zip(uses, reply.calls, strict=True)
    ]
    request["messages"] += [
        {"role": "assistant", "content": [block for block in reply.items if block != _text("")]},
        {"role": "user", "content": results},
    ]


def read(response: JsonObject) -> Reply:
    reason, blocks = response["stop_reason"], response["content"]
    if reason not in ("end_turn", "tool_use", "stop_sequence"):
        raise unfinished("stop_reason", reason)
    texts, calls = [], []
    for block in blocks:
        if block["type"] == "text":
            texts.append(block["text"])
        elif block["type"] == "tool_use":
            calls.append(make_call(block["name"], block["input"], block["id"]))
        elif block["type"] not in ("thinking", "redacted_thinking", "compaction"):
            raise ProviderError(f"the reply holds a {block['type']}, which cannot be recorded")
    if reason == "tool_use" and not calls:
        raise ProviderError("the reply ends with tool_use, but holds no call")
    return Reply("".join(texts), calls, blocks)


def _add(messages: list[JsonObject], role: str, block: JsonObject) -> None:
    if not messages or messages[-1]["role"] != role:
        messages.append({"role": role, "content": []})
    messages[-1]["content"].append(block)


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _result(call: Call) -> JsonObject:
    return {"type": "tool_result", "tool_use_id": call.id, "content": call.result}


def _tool(tool: ToolDefinition) -> JsonObject:
    entry = tool_declaration(tool, "input_schema")
    return entry | {"input_schema": {"type": "object"} | entry["input_schema"]}
