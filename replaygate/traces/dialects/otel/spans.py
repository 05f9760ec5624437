"""One span: where it stands in its trace, and what its attributes say that it did."""

import re
from collections.abc import Iterator

from replaygate.model.trace import JsonObject
from replaygate.traces import shapes
from replaygate.traces.detect.signs import ToolSpan
from replaygate.traces.dialects.otel.attributes import attributes_of, first_object, object_or_empty
from replaygate.traces.dialects.otel.exchanges import read_exchange
from replaygate.traces.dialects.otel.tools import ran_tool, read_tool
from replaygate.traces.shapes import ShapeError, as_id, as_objects, decoded, first_of
from replaygate.traces.spans.span import Span, start_time, token_usage

SPAN_IDS = ("spanId", "spanID", "span_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId")
_START_TIMES = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_SESSIONS = ("gen_ai.conversation.id", "session.id")
_AGENTS = ("gen_ai.agent.name", "agent.name", "agent_name")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
)
_MCP_CALL = "tools/call "
_FAILED = (2, "ERROR", "STATUS_CODE_ERROR")
_KINDS = ("gen_ai.operation.name", "langfuse.observation.type", "genkit:metadata:subtype")
_KIND_ENDINGS = ("span.kind", "span.type", "spanType", "span_type", "span_kind")
_TRANSPORT_KIND = re.compile("internal|client|server|producer|consumer|unknown|none").fullmatch


def spans_in_batch(batch: JsonObject) -> Iterator[JsonObject]:
    if batch.get("resourceLogs"):
        raise ShapeError("`resourceLogs` is not read, and may show calls; export the spans alone")
    for resource in as_objects(batch["resourceSpans"]):
        for scope in _listed(resource, "scopeSpans", "instrumentationLibrarySpans"):
            for span in _listed(scope, "spans"):
                if first_of(span, "name", *SPAN_IDS) is None:
                    raise ShapeError(f"expected a span, but found {shapes.describe(span)}")
                yield span


def _listed(node: JsonObject, *keys: str) -> list[JsonObject]:
    """OTLP leaves an empty list out, but spans under another key would go unread."""
    listed = first_of(node, *keys)
    others = shapes.without(node, ("resource", "scope", "instrumentationLibrary")).values()
    if not listed and any(value and type(value) in (dict, list) for value in others):
        raise ShapeError(f"expected `{keys[0]}`, but found {shapes.describe(node)}")
    return as_objects(listed or [])


def empty_span(node: JsonObject, attributes: JsonObject, line: int) -> Span:
    """All of a span but its messages or its call."""
    ids = object_or_empty(node.get("context")) | node
    parent = object_or_empty(first_of(node, "parent", "parentSpanContext"))
    parent = parent or first_object(node.get("references") or [{}])
    span_id = as_id(first_of(ids, *SPAN_IDS, "id"))
    parent_id = as_id(first_of(node, *_PARENT_IDS) or first_of(parent, *SPAN_IDS))
    trace_id = as_id(first_of(ids, "traceId", "traceID", "trace_id"))
    span = Span(span_id, parent_id, trace_id, start_time(first_of(node, *_START_TIMES)), line)
    span.session = as_id(first_of(attributes, *_SESSIONS))
    span.agent = as_id(first_of(attributes, *_AGENTS))
    span.usage = token_usage(first_of(attributes, *_INPUT_TOKENS), first_of(attributes, *_OUTPUT_TOKENS))
    status = first_of(object_or_empty(node.get("status")), "code", "status_code") or node.get("status_code")
    status = status or attributes.get("otel.status_code")
    span.failed = status in _FAILED or bool(attributes.get("error.type"))
    return span


def read_span(node: JsonObject, attributes: JsonObject, line: int) -> Span:
    logged = as_objects(first_of(node, "events", "span_events") or [])
    events = [(first_of(each, "name", "event_name"), attributes_of(each)) for each in logged]
    # Pydantic AI's first instrumentation lists the events in an attribute.
    if type(listed := decoded(attributes.get("events"))) is list:
        events += [(each.get("event.name"), each) for each in map(object_or_empty, listed)]
    for name, details in events:
        if name == "gen_ai.client.inference.operation.details" or str(name).startswith("gen_ai.content."):
            attributes = details | attributes
    span = empty_span(node, attributes, line)
    kinds = _kinds(node, attributes)
    title = str(first_of(node, "name", "operationName"))
    if ran_tool(kinds, title, attributes):
        read_tool(span, title, attributes, {shapes.as_key(name): details for name, details in events})
    else:
        read_exchange(span, kinds, attributes, events)
        if title.startswith(_MCP_CALL):
            # Client and server may each write one beside the tool's own span, so it is not counted.
            span.unclaimed.append(ToolSpan(title.removeprefix(_MCP_CALL), None, "an MCP `tools/call` span"))
    return span


def _kinds(node: JsonObject, attributes: JsonObject) -> set[str]:
    """Each tracer labels a span in an attribute of its own, such as `openinference.span.kind`."""
    labels = [value for key, value in attributes.items() if key.endswith(_KIND_ENDINGS) or key in _KINDS]
    kinds = (str(label).strip('"').lower() for label in (first_of(node, "span_kind", "spanKind"), *labels))
    return {kind for kind in kinds if not _TRANSPORT_KIND(kind.removeprefix("span_kind_"))}
