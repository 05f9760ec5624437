"""The spans that Langfuse and Braintrust export. They wrap messages in any known format."""

from collections.abc import Iterable

from replaygate.model.trace import Json, JsonObject
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.dialects.langchain import read_tool_run
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_objects, decoded, first_of
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import Span, start_time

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
    kind = str(details.get("type")).lower()
    if kind == "tool":
        read_tool_run(span, _tool_name(row, details.get("name")), row.get("input"), row.get("output"), None)
    elif kind not in ("score", "evaluator"):
        span.kind = "model" if kind in ("llm", "generation") else "other"
        span.read_exchange(row.get("input"), row.get("output"))
    return span


def _tool_name(row: JsonObject, title: Json) -> Json:
    """A span that came from OpenTelemetry has a title of its framework's choosing."""
    metadata = decoded(row.get("metadata"))
    attributes = metadata.get("attributes") if type(metadata) is dict else None
    name = first_of(attributes, "gen_ai.tool.name", "tool.name") if type(attributes) is dict else None
    return name or (
        title and shapes.as_string(title).removeprefix("execute_tool ").removeprefix("running tool: ")
    )


DIALECT = Dialect(log=Export)
