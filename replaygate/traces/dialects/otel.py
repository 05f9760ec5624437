"""OpenTelemetry spans: the GenAI conventions, OpenInference, and the variants that SDKs really write."""

import re
from collections.abc import Iterable, Iterator

from replaygate.model.trace import Json, JsonObject, ToolDefinition
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import result_of
from replaygate.traces.calls import read_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.detect.unclaimed import UnclaimedCall, find_unclaimed
from replaygate.traces.io.lines import is_whole
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_objects, decoded, first_of
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import NOT_RECORDED, Span, start_time

_SPAN_IDS = ("spanId", "spanID", "span_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId")
_KINDS = "openinference.span.kind gen_ai.operation.name traceloop.span.kind langfuse.observation.type".split()
_MODEL_KINDS = ("llm", "chat", "generate_content", "text_completion", "call_llm", "generation")
_SESSIONS = ("gen_ai.conversation.id", "session.id")
_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
_OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "gen_ai.tool.args",
    "tool_arguments",
    "ai.toolCall.args",
    "ai.toolCall.input",
    *_INPUTS,
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "gen_ai.output",
    "tool_response",
    "ai.toolCall.result",
    "ai.toolCall.output",
    *_OUTPUTS,
)
_SENT = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "gen_ai.prompt")
_RECEIVED = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "gen_ai.completion")
_MESSAGE_EVENTS = tuple(f"gen_ai.{role}.message" for role in ("system", "user", "assistant", "tool"))
_START_TIMES = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_LISTED = re.compile(r"(\d{1,9})\.(.+)")
_NAMESPACES = ("openinference", "gen_ai", "llm", "tool", "input", "output", "session")
_NAMES_A_TOOL = re.compile(r"(?i)(?:^|\.)tool[._]?(?:call[._])?name$").search


def is_item(node: JsonObject) -> bool:
    """The parts of a GenAI message."""
    kind = node.get("type")
    return kind == "tool_call_response" or (kind == "tool_call" and "name" in node and "args" not in node)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if item["type"] == "tool_call":
        is_bare = item.keys() <= {"type", "id", "name"}
        conversation.add(read_call(item | {"arguments": NOT_RECORDED} if is_bare else item))
    else:
        conversation.answer(item.get("id"), result_of(first_of(item, "response", "result")), item.get("name"))


class Spans(SpanLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if type(node.get("resourceSpans")) is list:
            return True
        has_id = first_of(node, *_SPAN_IDS) is not None or "span_id" in _object_or_empty(node.get("context"))
        has_id = has_id or ("traceId" in node and "id" in node)
        is_span = not node.keys().isdisjoint(("attributes", "startTimeUnixNano", "operationName"))
        return has_id and is_span and ("name" in node or "operationName" in node)

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "resourceSpans" not in entry:
            self.spans.append(_span(entry, line))
            children = first_of(entry, "child_spans", "children") or []
            for child in () if isinstance(children, str | dict) else shapes.as_list(children):
                if type(child) is dict:
                    self.add({"parent_id": first_of(entry, *_SPAN_IDS)} | child, line)
        for resource in as_objects(entry.get("resourceSpans", [])):
            for scope in as_objects(first_of(resource, "scopeSpans", "instrumentationLibrarySpans") or []):
                self.spans += [_span(node, line) for node in as_objects(scope.get("spans") or [])]
        return ()


def _object_or_empty(value: Json) -> JsonObject:
    return value if type(value) is dict else {}


def _first(values: Json) -> JsonObject:
    return as_object(next(iter(shapes.as_list(values)), None))


def _span(node: JsonObject, line: int) -> Span:
    ids = _object_or_empty(node.get("context")) | node
    parent = _object_or_empty(first_of(node, "parent", "parentSpanContext"))
    parent = parent or _first(node.get("references") or [{}])
    span_id = as_id(first_of(ids, *_SPAN_IDS, "id"))
    parent_id = as_id(first_of(node, *_PARENT_IDS) or first_of(parent, *_SPAN_IDS))
    trace_id = as_id(first_of(ids, "traceId", "traceID", "trace_id"))
    span = Span(span_id, parent_id, trace_id, start_time(first_of(node, *_START_TIMES)), line)
    attributes = _attributes(node)
    logged = as_objects(first_of(node, "events", "span_events") or [])
    events = [(first_of(each, "name", "event_name"), _attributes(each)) for each in logged]
    # Pydantic AI's first instrumentation lists the events in an attribute.
    if type(listed := decoded(attributes.get("events"))) is list:
        events += [(each.get("event.name"), each) for each in map(_object_or_empty, listed)]
    for name, details in events:
        if name == "gen_ai.client.inference.operation.details" or str(name).startswith("gen_ai.content."):
            attributes = details | attributes
    span.session = as_id(first_of(attributes, *_SESSIONS))
    kinds = {str(kind).lower() for kind in (node.get("span_kind"), *map(attributes.get, _KINDS))}
    title = str(first_of(node, "name", "operationName"))
    if _ran_tool(kinds, title, attributes):
        _read_tool(span, title, attributes, {shapes.as_key(name): details for name, details in events})
    else:
        _read_exchange(span, kinds, attributes, events)
    return span


def _ran_tool(kinds: set[str], title: str, attributes: JsonObject) -> bool:
    is_labelled = not kinds.isdisjoint(("tool", "execute_tool")) or title.startswith("execute_tool ")
    return is_labelled or (kinds == {"none"} and first_of(attributes, *_NAMES[:3]) is not None)


def _read_tool(span: Span, title: str, attributes: JsonObject, events: dict[Json, JsonObject]) -> None:
    name = first_of(attributes, *_NAMES) or title.removeprefix("execute_tool ")
    # ADK sums up parallel calls in one more span, and the Agents SDK adds one to a `transfer_to_…` call.
    if str(name).startswith(("(merged", "handoff to ")):
        return
    arguments, result = first_of(attributes, *_ARGUMENTS), first_of(attributes, *_RESULTS)
    if arguments is None:
        arguments = events.get("gen_ai.tool.message", {}).get("content") or _part(attributes, "input")
    if result is None:
        choice = decoded(events.get("gen_ai.choice", {}).get("message"))
        result = result_of(choice) or _part(attributes, "output")
    wrapped = _object_or_empty(decoded(arguments))
    if type(wrapped.get("args")) is list and type(wrapped.get("kwargs")) is dict:
        arguments = wrapped["kwargs"] | ({"args": wrapped["args"]} if wrapped["args"] else {})
    span.read_execution(name, arguments, first_of(attributes, *_CALL_IDS), result)


def _part(attributes: JsonObject, side: str) -> Json:
    """Strands writes a tool's arguments and result as a message of one part."""
    messages = decoded(attributes.get(f"gen_ai.{side}.messages"))
    part = _first(shapes.required(_first(messages), "parts")) if messages else {}
    return first_of(part, "arguments", "response")


def _read_exchange(
    span: Span, kinds: set[str], attributes: JsonObject, events: list[tuple[Json, JsonObject]]
) -> None:
    said = [_event_message(name, details) for name, details in events if name in _MESSAGE_EVENTS]
    choices = [_event_message(name, details) for name, details in events if name == "gen_ai.choice"]
    sent = _messages(attributes, _SENT, "llm.input_messages", "gen_ai.prompt") or said
    received = _messages(attributes, _RECEIVED, "llm.output_messages", "gen_ai.completion") or choices
    received = received or _sdk_reply(attributes)
    is_unlabelled = kinds == {"none"} and bool(sent)
    span.kind = "model" if is_unlabelled or not kinds.isdisjoint(_MODEL_KINDS) else "other"
    span.tools = _definitions(attributes)
    received = received or attributes.get("pydantic_ai.all_messages") or first_of(attributes, *_OUTPUTS)
    span.read_exchange(sent or first_of(attributes, *_INPUTS), received)
    span.faults = [
        f"`{key}` on line {span.line} is cut short or no valid JSON; raise the limit on attribute length"
        for key in (*_SENT, *_RECEIVED)
        if type(text := attributes.get(key)) is str
        and text.startswith(('[{"', '{"'))
        and not is_whole(text.encode())
    ]
    span.unclaimed += [
        UnclaimedCall(value, None, f"a span with the attribute {key}")
        for key, value in attributes.items()
        if key.endswith("ame") and type(value) is str and key.count(".") < 3 and _NAMES_A_TOOL(key)
    ]
    if span.kind == "model" and not span.received:
        span.unclaimed += [
            UnclaimedCall(each.name, None, f"the attribute {key} of a model span")
            for key, value in attributes.items()
            for each in find_unclaimed(decoded(value))
            if each.arguments is not None and "tool" not in key
        ]


def _messages(attributes: JsonObject, whole: tuple[str, ...], *flattened: str) -> Json:
    for key in whole:
        messages = decoded(attributes.get(key))
        if messages and type(messages) is not str:
            return messages
    return [_flat_message(entry) for prefix in flattened for entry in _numbered(attributes, prefix)]


def _flat_message(entry: JsonObject) -> JsonObject:
    fields = {key.removeprefix("message."): value for key, value in entry.items()}
    texts = [each.get("message_content.text") for each in _numbered(fields, "contents")]
    calls = [_flat_call(each) for each in _numbered(fields, "tool_calls")]
    if name := first_of(fields, "function_call_name", "function_call.name"):
        arguments = first_of(fields, "function_call_arguments_json", "function_call.arguments")
        calls = calls or [{"name": name, "arguments": arguments}]
    content = fields.get("content") or [text for text in texts if text] or None
    role = "tool" if fields.get("tool_call_id") else fields.get("role") or "assistant"
    blocks = None if role == "tool" else decoded(content)
    if type(blocks) is list and blocks and "type" in _object_or_empty(blocks[0]):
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
    output = decoded(attributes.get("gen_ai.output"))
    if type(output) is list and all("tool.name" in _object_or_empty(each) for each in output):
        calls = [{"name": each["tool.name"], "arguments": each.get("tool.args")} for each in output]
    text = attributes.get("ai.response.text") or (output if type(output) is str else None)
    return [{"role": "assistant", "content": text, "tool_calls": calls}] if calls or text else []


def _definitions(attributes: JsonObject) -> list[ToolDefinition]:
    listed = decoded(first_of(attributes, "gen_ai.tool.definitions", "ai.prompt.tools"))
    schemas = [each.get("tool.json_schema") for each in _numbered(attributes, "llm.tools")]
    entries = (listed if type(listed) is list else schemas) or _numbered(attributes, "llm.request.functions")
    return definitions_in(list(map(decoded, entries)))


def _attributes(node: JsonObject) -> JsonObject:
    """OTLP lists keys and typed values, Jaeger lists tags, and SDK dumps have an object."""
    given = node.get("attributes") or node.get("tags") or node.get("fields") or {}
    if type(given) is dict:
        nested = (pair for name in _NAMESPACES if name in given for pair in _flat(name, given[name]))
        return dict(nested) | given
    return {
        shapes.as_string(shapes.required(pair, "key")): _plain(pair.get("value"))
        for pair in as_objects(given)
    }


def _flat(key: str, value: Json) -> Iterator[tuple[str, Json]]:
    """Phoenix stores attributes nested, one level for each dot."""
    yield key, value
    if type(value) in (dict, list):
        for name, inner in value.items() if type(value) is dict else enumerate(value):
            yield from _flat(f"{key}.{name}", inner)


def _plain(value: Json) -> Json:
    if type(value) is not dict or not value:
        return value
    kind, inner = next(iter(value.items()))
    if kind.startswith("array"):
        return [_plain(item) for item in shapes.as_list(as_object(inner).get("values") or [])]
    if kind.startswith("kvlist"):
        return _attributes({"attributes": as_object(inner).get("values")})
    try:
        return int(inner) if kind.startswith("int") else inner
    except (TypeError, ValueError, OverflowError):
        raise ShapeError(shapes.WRONG_TYPE) from None


def _numbered(attributes: JsonObject, prefix: str) -> list[JsonObject]:
    """The list that was flattened into keys such as `prefix.0.role`."""
    entries: dict[int, JsonObject] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and (found := _LISTED.fullmatch(key, len(prefix) + 1)):
            entries.setdefault(int(found[1]), {})[found[2]] = value
    return [entries[number] for number in sorted(entries)]


DIALECT = Dialect(is_item=is_item, read_item=read_item, log=Spans)
