"""MLflow's traces: `Trace.to_json`, the rows of `search_traces`, loose spans, and its OTLP export."""

import re
from collections.abc import Iterable, Iterator
from math import inf

from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.definitions import definitions_in
from replaygate.traces.dialects.langchain import read_tool_run
from replaygate.traces.dialects.otel.attributes import attributes_of, object_or_empty
from replaygate.traces.dialects.otel.spans import empty_span, read_span, spans_in_batch
from replaygate.traces.dialects.otel.tools import CALL_IDS, arguments_in, result_in, tool_name, unpacked
from replaygate.traces.shapes import ShapeError, as_id, as_objects, first_of, without
from replaygate.traces.spans.frames import frame_rows, is_frame
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import Span, token_usage

_TYPE, _INPUTS, _OUTPUTS = "mlflow.spanType", "mlflow.spanInputs", "mlflow.spanOutputs"
_TRACE_ID = "mlflow.traceRequestId"
_MARKS = (_TYPE, _TRACE_ID)
_METADATA = ("trace_metadata", "request_metadata")
_NUMBERED = re.compile(r"(.+)_\d+").fullmatch


class Traces(SpanLog):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str | None, str | None] = {}

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if type(node.get("resourceSpans")) is list:
            return any(map(_is_span, spans_in_batch(node)))
        return _is_span(node) or _is_frame(node) or _is_trace(node) or bool(_attached(node))

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "resourceSpans" in entry:
            self.spans += [_span(node, line) for node in spans_in_batch(entry)]
        elif _is_span(entry):
            self.spans.append(_span(entry, line))
        elif attached := _attached(entry):
            self.add(attached, line)
            # The response repeats the calls of its trace, as an agent's span does.
            last = self.spans[-1]
            self.spans.append(response := Span(None, None, last.trace, inf, line, last.session))
            response.read_exchange(None, without(entry, {"databricks_output"}))
        else:
            for trace in frame_rows(entry) if _is_frame(entry) else [entry]:
                self.spans += [_span(node, line) for node in as_objects(trace.get("spans") or [])]
                session = object_or_empty(first_of(trace, *_METADATA)).get("mlflow.trace.session")
                self._sessions[as_id(first_of(trace, "trace_id", "request_id"))] = as_id(session)
        return ()

    def finish(self) -> Iterator[Conversation]:
        if not self.spans:
            raise ShapeError("the traces have no spans; export them with `include_spans=True`")
        for span in self.spans:
            span.session = self._sessions.get(span.trace) or span.session
        _restore_names(self.spans)
        return super().finish()


def _is_frame(node: JsonObject) -> bool:
    return is_frame(node, "spans") and any(is_frame(node, column) for column in _METADATA)


def _is_trace(node: JsonObject) -> bool:
    """A trace's `info`, its `data`, or a row that has the fields of both."""
    if type(spans := node.get("spans")) is list and any(map(_is_span, spans)):
        return True
    has_place = not node.keys().isdisjoint(("trace_location", "experiment_id", "spans"))
    return has_place and first_of(node, *_METADATA) is not None and "messages" not in node


def _attached(response: JsonObject) -> JsonObject:
    """The trace that a Databricks endpoint returns inside its response, if that has spans."""
    trace = object_or_empty(object_or_empty(response.get("databricks_output")).get("trace"))
    fields = object_or_empty(trace.get("info")) | object_or_empty(trace.get("data"))
    return fields if fields.get("spans") and _is_trace(fields) else {}


def _is_span(node: Json) -> bool:
    attributes = object_or_empty(node).get("attributes")
    if type(attributes) is list:
        return any(object_or_empty(pair).get("key") in _MARKS for pair in attributes)
    return type(attributes) is dict and "name" in node and any(key in attributes for key in _MARKS)


def _value(text: Json) -> Json:
    """The SDK encodes each attribute as JSON, even a string. The server's API does not."""
    try:
        return parse_json(text.encode()) if type(text) is str else text
    except ValueError:
        return text


def _span(node: JsonObject, line: int) -> Span:
    attributes = {key: _value(value) for key, value in attributes_of(node).items()}
    kind = str(attributes.get(_TYPE)).upper()
    if kind != "TOOL" and _INPUTS not in attributes and _OUTPUTS not in attributes:
        span = read_span(node, attributes, line)  # Another instrumentation wrote it.
    else:
        span = empty_span(node, attributes, line)
        if kind == "TOOL":
            _read_tool(span, as_id(node.get("name")) or "", attributes)
        else:
            span.kind = "model" if kind in ("LLM", "CHAT_MODEL") else "other"
            _read_exchange(span, attributes)
    # The id that MLflow shows, where the span's own is in base64.
    span.trace = as_id(attributes.get(_TRACE_ID)) or span.trace
    if kind == "AGENT":
        span.agent = span.agent or as_id(node.get("name"))
    return span


def _read_tool(span: Span, title: str, attributes: JsonObject) -> None:
    """Where a span is named after a class or a method, an attribute or its input names the tool."""
    inputs = unpacked(attributes[_INPUTS] if _INPUTS in attributes else arguments_in(attributes))
    outputs = attributes[_OUTPUTS] if _OUTPUTS in attributes else result_in(attributes)
    call_id = first_of(attributes, "tool_call_id", *CALL_IDS)
    name = tool_name(as_id(attributes.get("name")) or title, attributes)
    given = object_or_empty(inputs)
    asked = object_or_empty(first_of(object_or_empty(given.get("validated", given)), "call", "message"))
    if asked.get("part_kind") == "tool-call":
        name, inputs, call_id = asked.get("tool_name"), asked.get("args"), asked.get("tool_call_id")
    elif title.startswith("MCPServer"):
        if title.endswith(".list_tools"):
            return
        name, inputs = first_of(given, "tool_name", "name"), first_of(given, "arguments", "tool_args")
    elif type(given.get("kwargs")) is dict and given.keys() <= {"kwargs", "sanitize_inputs_outputs"}:
        inputs = given["kwargs"]
    function = attributes.get("mlflow.spanFunctionName")
    if (numbered := _NUMBERED(title)) and numbered[1] == function:
        name = function
    read_tool_run(span, name, inputs, outputs, call_id)
    # LangSmith wraps the arguments in `input`, but here that is an argument's own name.
    if span.call and type(inputs) is dict and inputs.keys() == {"input"}:
        span.call.arguments = inputs


def _read_exchange(span: Span, attributes: JsonObject) -> None:
    span.tools = definitions_in(attributes.get("mlflow.chat.tools"))
    counts = object_or_empty(attributes.get("mlflow.chat.tokenUsage"))
    span.usage = token_usage(counts.get("input_tokens"), counts.get("output_tokens")) or span.usage
    # MLflow 2 also gives the request and the reply as one list of chat messages.
    chat = attributes.get("mlflow.chat.messages")
    span.read_exchange(attributes.get(_INPUTS), attributes.get(_OUTPUTS))
    if not span.received and type(chat) is list:
        span.unclaimed = []
        span.read_exchange(chat[:-1], chat[-1:])
    if span.kind == "model":
        span.check_whole(_INPUTS, attributes.get(_INPUTS))


def _restore_names(spans: list[Span]) -> None:
    """Older releases number the spans that share a name, as in `search_1` and `search_2`."""
    known = {tool.name for span in spans for tool in span.tools}
    known |= {call.name for span in spans for copy in span.received for call in copy.calls}
    for call in (span.call for span in spans if span.call and span.call.name not in known):
        if (numbered := _NUMBERED(call.name)) and numbered[1] in known:
            call.name = numbered[1]


DIALECT = Dialect(log=Traces)
