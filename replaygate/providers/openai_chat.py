"""OpenAI's chat completions, and the servers that follow it."""

from collections.abc import Sequence

from replaygate.inspectors.jsontext import as_text
from replaygate.model.trace import BuiltInTool, Call, Event, JsonObject, Message, ToolDefinition
from replaygate.providers.base import (
    ProviderError,
    Reply,
    tool_declaration,
    tool_list,
    unfinished,
)
from replaygate.traces import read_call

PATH = "/chat/completions"
INPUT_TOKENS: tuple[str, ...] = ("prompt_tokens",)
OUTPUT_TOKENS = "completion_tokens"

_WITH_CALLS = ("tool_calls", "function_call", "tool_use")
_FINISHED = (*_WITH_CALLS, "stop", "stop_sequence", "end_turn", "eos", "eos_token", None)
_SENT_BACK = ("content", "tool_calls", "reasoning", "reasoning_details", "extra_content")


def headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def client_runs(entry: JsonObject) -> bool:
    return entry.get("type") == "custom" and isinstance(entry.get("custom"), dict)


def first_request(events: Sequence[Event], tools: Sequence[ToolDefinition]) -> JsonObject:
    custom = {tool.name for tool in tools if isinstance(tool, BuiltInTool)}
    messages: list[JsonObject] = []
    for event in events:
        if isinstance(event, Message):
            messages.append({"role": event.role, "content": event.text})
            continue
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        messages[-1]["tool_calls"] = [_entry(event, event.name in custom)]
        messages.append(_result(event))
    return {"messages": messages} | tool_list(tools, _function)


def tool_entries(tools: Sequence[ToolDefinition]) -> list[JsonObject]:
    return list(map(_function, tools))


def extend(request: JsonObject, reply: Reply) -> None:
    (message,) = reply.items
    # Some servers leave out a call's id, and others add a signature that they want back.
    given = message.get("tool_calls") or [{}]
    entries = [
        entry | _entry(call, entry.get("type") == "custom")
        for entry, call in zip(given, reply.calls, strict=True)
    ]
    request["messages"] += [message | {"tool_calls": entries}, *map(_result, reply.calls)]


def read(response: JsonObject) -> Reply:
    (choice,) = response["choices"]
    reason, message = choice.get("finish_reason"), choice["message"]
    if reason not in _FINISHED:
        raise unfinished("finish_reason", reason)
    entries = message.get("tool_calls") or filter(None, [message.get("function_call")])
    calls = list(map(read_call, entries))
    if reason in _WITH_CALLS and not calls:
        raise ProviderError(f"the reply ends with {reason}, but holds no call")
    content = message.get("content") or message.get("refusal") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    kept = {key: message[key] for key in _SENT_BACK if message.get(key)}
    # DeepSeek wants it back even when it is empty.
    if isinstance(reasoning := message.get("reasoning_content"), str):
        kept["reasoning_content"] = reasoning
    return Reply(text, calls, [{"role": "assistant", "content": None} | kept])


def arguments_text(call: Call) -> str:
    return as_text(call.arguments["input"] if call.malformed else call.arguments)


def _function(tool: ToolDefinition) -> JsonObject:
    return {"type": "function", "function": tool_declaration(tool, "parameters")}


def _entry(call: Call, is_custom: bool) -> JsonObject:
    if is_custom:
        custom = {"name": call.name, "input": as_text(call.arguments.get("input", ""))}
        return {"id": call.id, "type": "custom", "custom": custom}
    function = {"name": call.name, "arguments": arguments_text(call)}
    return {"id": call.id, "type": "function", "function": function}


def _result(call: Call) -> JsonObject:
    return {"role": "tool", "tool_call_id": call.id, "content": call.result}
