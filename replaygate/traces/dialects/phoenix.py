"""The data frame of spans that Phoenix exports, with a column for each attribute.

Its REST API and its command line give spans with an `attributes` object, which `otel` reads.
"""

from collections.abc import Iterable

from replaygate.model.trace import JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.dialects.otel.attributes import NAMESPACES, flattened
from replaygate.traces.dialects.otel.spans import read_span
from replaygate.traces.shapes import as_string, decoded, required
from replaygate.traces.spans.frames import frame_rows, is_frame
from replaygate.traces.spans.log import SpanLog

_TRACE_ID = "context.trace_id"
_LISTS = ("llm.input_messages", "llm.output_messages", "llm.tools")


class Frame(SpanLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return _TRACE_ID in node or is_frame(node, _TRACE_ID)

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        for row in frame_rows(entry) if is_frame(entry, _TRACE_ID) else [entry]:
            # An empty cell is null, or NaN, which alone differs from itself.
            cells = {key: value for key, value in row.items() if value is not None and value == value}
            as_string(required(cells, "name"))
            ids = {"span_id": cells.get("context.span_id"), "trace_id": cells.get(_TRACE_ID)}
            self.spans.append(read_span(cells | ids, _attributes(cells), line))
        return ()


def _attributes(cells: JsonObject) -> JsonObject:
    attributes: JsonObject = {}
    for column, value in cells.items():
        if (key := column.removeprefix("attributes.")) == column:
            continue
        if key.partition(".")[0] in NAMESPACES:
            attributes.update(flattened(key, decoded(value) if key in _LISTS else value))
        else:
            attributes[key] = value
    return attributes


DIALECT = Dialect(log=Frame)
