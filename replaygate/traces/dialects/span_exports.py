"""The spans that Langfuse and Braintrust export. They wrap messages in any known format."""

from collections.abc import Iterable

from replaygate.model.trace import JsonObject, Usage
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.dialects.langchain import read_tool_run
from replaygate.traces.dialects.otel.attributes import object_or_empty
from replaygate.traces.dialects.otel.tools import (
    CALL_IDS,
    arguments_in,
    is_summary,
    ran_tool,
    tool_name,
    unpacked,
)
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_objects, decoded, first_of
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import Span, start_time, token_usage

_PARENT_KEYS = ("parentObservationId", "parent_observation_id")


class Export(SpanLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if "span_id" in node and ("root_span_id" in node or "span_attributes" in node):
            return "attributes" not in node
        if type(spans := node.get("observations")) is list:
            return bool(spans) and all(type(each) is dict and Export.is_entry(each) for each in spans)
        return not node.keys().isdisjoint(_PARENT_KEYS)

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "observations" not in entry:
            self.spans.append(_span(entry, line))
            return ()
        spans = [_span(observation, line) for observation in as_objects(entry["observations"])]
        if not spans:
            raise ShapeError(shapes.WRONG_TYPE)
        trace = as_object(entry.get("trace", entry))
        session = as_id(first_of(trace, "sessionId", "session_id"))
        whole = Span(None, None, spans[0].trace, min(span.start for span in spans), line, session)
        whole.read_exchange(trace.get("input"), trace.get("output"))
        self.spans += [whole, *spans]
        return ()


def _span(row: JsonObject, line: int) -> Span:
    details = as_object(row.get("span_attributes") or row)
    parent = shapes.as_list(row.get("span_parents") or [first_of(row, *_PARENT_KEYS)])[0]
    trace = first_of(row, "root_span_id", "traceId", "trace_id")
    started = first_of(row, "startTime", "start_time") or as_object(row.get("metrics") or {}).get("start")
    span = Span(as_id(first_of(row, "span_id", "id")), as_id(parent), as_id(trace), start_time(started), line)
    span.session = as_id(first_of(row, "sessionId", "session_id"))
    span.failed = row.get("level") == "ERROR" or bool(row.get("error"))
    span.usage = _usage(row)
    kind, title = str(details.get("type")).lower(), as_id(details.get("name")) or ""
    attributes = _attributes(row)
    span.agent = as_id(attributes.get("gen_ai.agent.name") or (title if kind == "agent" else None))
    # Langfuse calls a span that it cannot classify a `SPAN`.
    if ran_tool({kind} - {"span", "function", "none"}, title, attributes):
        _read_tool(span, row, title, attributes)
    elif kind not in ("score", "evaluator"):
        span.kind = "model" if kind in ("llm", "generation") else "other"
        span.read_exchange(row.get("input"), row.get("output"))
    return span


def _read_tool(span: Span, row: JsonObject, title: str, attributes: JsonObject) -> None:
    name = tool_name(title, attributes)
    if is_summary(name):
        return
    arguments = first_of(row, "input")
    if arguments is None:
        arguments = arguments_in(attributes)
    call_id = first_of(attributes, *CALL_IDS)
    read_tool_run(span, name, unpacked(arguments), row.get("output"), call_id)


def _attributes(row: JsonObject) -> JsonObject:
    """Those of a span that came from OpenTelemetry."""
    metadata = object_or_empty(decoded(row.get("metadata")))
    flat = {key.removeprefix("attributes."): value for key, value in metadata.items() if "." in key}
    return flat | object_or_empty(decoded(metadata.get("attributes")))


def _usage(row: JsonObject) -> Usage | None:
    counts = object_or_empty(first_of(row, "usage", "usageDetails", "usage_details", "metrics"))
    sent, received = (
        first_of(counts, "input", "prompt_tokens"),
        first_of(counts, "output", "completion_tokens"),
    )
    return token_usage(sent, received)


DIALECT = Dialect(log=Export)
