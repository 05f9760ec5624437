"""OpenTelemetry spans: the GenAI conventions, OpenInference, and the variants that SDKs really write."""

from collections.abc import Iterable

from replaygate.model.trace import JsonObject
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import result_of
from replaygate.traces.calls import read_call
from replaygate.traces.dialects.otel.attributes import attributes_of, object_or_empty
from replaygate.traces.dialects.otel.spans import SPAN_IDS, read_span, spans_in_batch
from replaygate.traces.shapes import as_object, first_of, without
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import NOT_RECORDED

_SERVER_PARTS = ("server_tool_call", "server_tool_call_response")


def is_item(node: JsonObject) -> bool:
    """The parts of a GenAI message."""
    kind = node.get("type")
    if kind in _SERVER_PARTS:
        return kind in node
    return kind == "tool_call_response" or (kind == "tool_call" and "name" in node and "args" not in node)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if item["type"] == "tool_call":
        is_bare = item.keys() <= {"type", "id", "name"}
        conversation.add(read_call(item | {"arguments": NOT_RECORDED} if is_bare else item))
    elif item["type"] == "server_tool_call":
        _read_server_call(item, conversation)
    else:
        result = first_of(item, "response", "result", "server_tool_call_response")
        conversation.answer(item.get("id"), result_of(result), item.get("name"))


def _read_server_call(item: JsonObject, conversation: Conversation) -> None:
    """The provider ran the tool. Its details have a `type`, and otherwise the provider's own fields."""
    details = as_object(item["server_tool_call"])
    arguments = without(details, ("type", "server_label", "server_name"))
    if arguments.keys() in ({"arguments"}, {"input"}) and type(shapes.decoded(*arguments.values())) is dict:
        (arguments,) = arguments.values()
    server = first_of(details, "server_label", "server_name")
    conversation.call(item.get("name") or details.get("type"), arguments, item.get("id"), server=server)


class Spans(SpanLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if type(node.get("resourceSpans")) is list:
            return True
        has_id = first_of(object_or_empty(node.get("context")) | node, *SPAN_IDS) is not None
        has_id = has_id or ("traceId" in node and "id" in node)
        is_span = not node.keys().isdisjoint(("attributes", "startTimeUnixNano", "operationName"))
        return has_id and is_span and ("name" in node or "operationName" in node)

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if "resourceSpans" in entry:
            self.spans += [read_span(node, attributes_of(node), line) for node in spans_in_batch(entry)]
            return ()
        self.spans.append(read_span(entry, attributes_of(entry), line))
        children = first_of(entry, "child_spans", "children") or []
        for child in () if isinstance(children, str | dict) else shapes.as_list(children):
            if type(child) is dict:
                self.add({"parent_id": first_of(entry, *SPAN_IDS)} | child, line)
        return ()


DIALECT = Dialect(is_item=is_item, read_item=read_item, log=Spans)
