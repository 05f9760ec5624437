"""The traces and spans that the OpenAI Agents SDK hands to a trace processor, in Python and JavaScript."""

import re
from collections.abc import Iterable, Iterator

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.outcomes import refuse, wait
from replaygate.traces.calls import make_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.detect.unclaimed import fingerprint
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_string, first_of
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import Span, start_time, token_usage

_WITHOUT_CALLS = "agent task turn guardrail mcp_tools transcription speech speech_group".split()
_TRACE_KEYS = {"object", "id", "name", "group_id", "metadata"}
_REJECTED = "was manually rejected by user."
_PAUSED = re.compile(r"FunctionToolResult\(.*ToolApprovalItem\(", re.DOTALL).match


class Spans(SpanLog):
    def __init__(self) -> None:
        super().__init__()
        self._groups: dict[str | None, str | None] = {}
        self._handoffs: list[tuple[Span, str]] = []

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        is_trace = node.get("object") == "trace" and "workflow_name" in node
        return is_trace or (type(node.get("span_data")) is dict and "trace_id" in node)

    def owns(self, record: JsonObject) -> bool:
        """A processor may leave out a trace's name."""
        return record.get("object") == "trace" and record.keys() <= _TRACE_KEYS

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "span_data" not in entry:
            self._groups[as_id(entry.get("id"))] = as_id(entry.get("group_id"))
            return ()
        span_id, parent = as_id(first_of(entry, "id", "span_id")), as_id(entry.get("parent_id"))
        span = Span(span_id, parent, as_id(entry.get("trace_id")), start_time(entry.get("started_at")), line)
        details = as_object(entry["span_data"])
        kind = details.get("type")
        if kind == "function":
            _read_function(span, details, as_object(entry.get("error") or {}))
        elif kind in ("generation", "response"):
            _read_model(span, details)
        elif kind == "handoff" and details.get("to_agent"):
            self._handoffs.append((span, _handoff_tool(as_string(details["to_agent"]), entry)))
        elif kind == "agent":
            span.agent = as_id(details.get("name"))
        elif kind in ("custom", "handoff"):
            span.read_exchange(None, details.get("data"))
        elif kind not in _WITHOUT_CALLS:
            raise ShapeError("a span of the OpenAI Agents SDK is of an unknown type, and may hold a call")
        self.spans.append(span)
        return ()

    def finish(self) -> Iterator[Conversation]:
        with_replies = {span.trace for span in self.spans if span.kind == "model" and span.received}
        for span, tool in self._handoffs:
            if span.trace not in with_replies:
                span.read_execution(tool, {}, None, "")
        for span in self.spans:
            span.session = self._groups.get(span.trace)
        paused = _resumed_later(self.spans)
        self.spans = [span for span in self.spans if span not in paused]
        return super().finish()


def _resumed_later(spans: list[Span]) -> set[Span]:
    """A call that waits for approval leaves a span with no output, and another when the run resumes."""
    paused: set[Span] = set()
    unfinished: dict[str | None, list[Span]] = {}
    for span in sorted(spans, key=lambda each: each.start):
        earlier = unfinished.setdefault(span.session or span.trace, [])
        if span.kind == "model":
            earlier.clear()
        elif span.call is not None:
            same = (
                each for each in earlier if each.call and fingerprint(each.call) == fingerprint(span.call)
            )
            if first := next((each for each in same if each.parent != span.parent), None):
                earlier.remove(first)
                paused.add(first)
            if span.call.result is None and not span.failed:
                earlier.append(span)
    return paused


def _read_model(span: Span, details: JsonObject) -> None:
    """The SDK exports only the id of a Responses API reply, but a processor can add the rest."""
    sent = first_of(details, "input", "_input")
    received = first_of(details, "output", "response", "_response")
    span.kind, span.tools = "model", definitions_in(details.get("tools"))
    span.read_exchange([{"role": "user", "content": sent}] if type(sent) is str else sent, received)
    span.lacks_reply = details["type"] == "response" and not received
    counts = as_object(details.get("usage") or {})
    span.usage = token_usage(counts.get("input_tokens"), counts.get("output_tokens"))


def _read_function(span: Span, details: JsonObject, error: JsonObject) -> None:
    # Without sensitive data, Python writes null and JavaScript an empty text.
    arguments, result = details.get("input") or None, details.get("output")
    span.read_execution(details.get("name"), arguments, None, result if arguments else result or None)
    span.server = as_id(as_object(details.get("mcp_data") or {}).get("server"))
    cause: Json = as_object(error.get("data") or {}).get("error") or error.get("message")
    if str(cause).endswith(_REJECTED):
        span.read_execution(details["name"], arguments, None, result or "")
        refuse(span.call)
    elif error:
        span.failed = True
    elif _PAUSED(str(result)):
        span.call = make_call(details["name"], arguments)
        wait(span.call)


def _handoff_tool(agent: str, entry: JsonObject) -> str:
    """The SDK's default name. Python lowers its case; JavaScript, whose times end in Z, does not."""
    name = "transfer_to_" + re.sub(r"[^a-zA-Z0-9]", "_", agent)
    return name if str(entry.get("started_at")).endswith("Z") else name.lower()


DIALECT = Dialect(log=Spans)
