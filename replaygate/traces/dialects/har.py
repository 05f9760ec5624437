"""HTTP Archives, as browsers, proxies and Polly.JS write them."""

from collections.abc import Iterator

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.shapes import ShapeError, as_object, as_objects, decoded, first_of, object_at
from replaygate.traces.traffic.bodies import from_base64
from replaygate.traces.traffic.log import Exchange, TrafficLog

_BINARY_FRAME = 2


class Archive(TrafficLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return type(node.get("entries")) is list and type(node.get("creator")) is dict

    def exchanges(self, entry: JsonObject) -> Iterator[Exchange]:
        for each in as_objects(entry["entries"]):
            request, response = object_at(each, "request"), object_at(each, "response")
            sent, received = _body(request.get("postData")), _body(response.get("content"))
            frames = list(map(_message, as_objects(each.get("_webSocketMessages") or [])))
            method, url = str(request.get("method")), str(request.get("url"))
            yield Exchange(method, url, response.get("status"), sent, received, frames)


def _message(frame: JsonObject) -> Json:
    data = frame.get("data")
    return from_base64(data) if data and frame.get("opcode") == _BINARY_FRAME else data


def _body(content: Json) -> Json:
    content = as_object(content or {})
    text, encoding = content.get("text"), first_of(content, "encoding", "_encoding")
    if not text or not (encoding == "base64" or content.get("_isBinary")):
        return text
    # Polly.JS keeps the chunks of a compressed body as a JSON array. Its old releases wrote them in hex.
    chunks = chunks if type(chunks := decoded(text)) is list else [text]
    if encoding == "base64":
        return b"".join(map(from_base64, chunks))
    try:
        return bytes.fromhex("".join(map(str, chunks)))
    except ValueError:
        raise ShapeError("a recorded binary body is not valid hex") from None


DIALECT = Dialect(log=Archive)
