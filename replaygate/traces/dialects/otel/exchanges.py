"""Spans that hold messages: a model's request and reply, or a chain's input and output."""

from replaygate.model.trace import Json, JsonObject, ToolDefinition
from replaygate.traces.definitions import definitions_in
from replaygate.traces.dialects.otel.attributes import INPUTS, OUTPUTS, numbered, object_or_empty
from replaygate.traces.dialects.otel.unread import unread_signs
from replaygate.traces.shapes import decoded, first_of
from replaygate.traces.spans.span import Span

_MODEL_KINDS = ("llm", "chat", "generate_content", "text_completion", "call_llm", "generation")
_SENT = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "gen_ai.prompt")
_RECEIVED = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "gen_ai.completion")
_READ = (*_SENT, *_RECEIVED, *INPUTS, *OUTPUTS, "llm.input_messages", "llm.output_messages")
_MESSAGE_EVENTS = tuple(f"gen_ai.{role}.message" for role in ("system", "user", "assistant", "tool"))


def read_exchange(
    span: Span, kinds: set[str], attributes: JsonObject, events: list[tuple[Json, JsonObject]]
) -> None:
    said = [_event_message(name, details) for name, details in events if name in _MESSAGE_EVENTS]
    choices = [_event_message(name, details) for name, details in events if name == "gen_ai.choice"]
    sent = _messages(attributes, _SENT, "llm.input_messages", "gen_ai.prompt") or said
    received = _messages(attributes, _RECEIVED, "llm.output_messages", "gen_ai.completion") or choices
    received = received or _sdk_reply(attributes)
    is_unlabelled = not kinds and bool(sent)
    span.kind = "model" if is_unlabelled or not kinds.isdisjoint(_MODEL_KINDS) else "other"
    span.tools = _definitions(attributes)
    received = received or attributes.get("pydantic_ai.all_messages") or first_of(attributes, *OUTPUTS)
    span.read_exchange(sent or first_of(attributes, *INPUTS), received)
    for key in (*_SENT, *_RECEIVED):
        span.check_whole(key, attributes.get(key))
    span.unclaimed += unread_signs(attributes, events, _READ, span.kind == "model" and not span.received)


def _messages(attributes: JsonObject, whole: tuple[str, ...], *prefixes: str) -> Json:
    for key in whole:
        messages = decoded(attributes.get(key))
        if messages and type(messages) is not str:
            return messages
    return [_flat_message(entry) for prefix in prefixes for entry in numbered(attributes, prefix)]


def _flat_message(entry: JsonObject) -> JsonObject:
    fields = {key.removeprefix("message."): value for key, value in entry.items()}
    texts = [each.get("message_content.text") for each in numbered(fields, "contents")]
    calls = [_flat_call(each) for each in numbered(fields, "tool_calls")]
    if name := first_of(fields, "function_call_name", "function_call.name"):
        arguments = first_of(fields, "function_call_arguments_json", "function_call.arguments")
        calls = calls or [{"name": name, "arguments": arguments}]
    content = fields.get("content") or [text for text in texts if text] or None
    role = "tool" if fields.get("tool_call_id") else fields.get("role") or "assistant"
    # smolagents retells its steps in two roles of its own, and the tool spans show those calls.
    role = "system" if role in ("tool-call", "tool-response") else role
    blocks = None if role == "tool" else decoded(content)
    if type(blocks) is list and blocks and "type" in object_or_empty(blocks[0]):
        content = blocks
    message = {"role": role, "content": content, "tool_calls": calls}
    return message | {key: fields[key] for key in ("tool_call_id", "name") if key in fields}


def _flat_call(entry: JsonObject) -> JsonObject:
    return {key.removeprefix("tool_call.").removeprefix("function."): value for key, value in entry.items()}


def _event_message(name: str, details: JsonObject) -> Json:
    body = decoded(first_of(details, "content", "message"))
    if type(body) is dict and "role" in body:
        return body
    role = "assistant" if name == "gen_ai.choice" else name.split(".")[1]
    message = {"role": role, "content": body, "tool_calls": decoded(details.get("tool_calls"))}
    return message | ({"tool_call_id": details.get("id")} if role == "tool" else {})


def _sdk_reply(attributes: JsonObject) -> list[JsonObject]:
    """As the Vercel AI SDK and any-agent write a model's reply."""
    calls = decoded(attributes.get("ai.response.toolCalls"))
    output = decoded(first_of(attributes, "gen_ai.output", "genai.output"))
    if type(output) is list and all("tool.name" in object_or_empty(each) for each in output):
        calls = [{"name": each["tool.name"], "arguments": each.get("tool.args")} for each in output]
    elif type(output) is list and all(type(object_or_empty(each).get("function")) is dict for each in output):
        calls = output
    text = attributes.get("ai.response.text") or (output if type(output) is str else None)
    return [{"role": "assistant", "content": text, "tool_calls": calls}] if calls or text else []


def _definitions(attributes: JsonObject) -> list[ToolDefinition]:
    listed = decoded(first_of(attributes, "gen_ai.tool.definitions", "ai.prompt.tools"))
    schemas = [each.get("tool.json_schema") for each in numbered(attributes, "llm.tools")]
    entries = (listed if type(listed) is list else schemas) or numbered(attributes, "llm.request.functions")
    return definitions_in(list(map(decoded, entries)))
