"""Cassettes of VCR.py, and of the recorders for Ruby and Go that share their layout."""

from collections.abc import Iterator

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.shapes import as_objects, first_of, object_at
from replaygate.traces.traffic.bodies import from_base64
from replaygate.traces.traffic.log import Exchange, TrafficLog

_LISTS = ("interactions", "http_interactions")


class Cassette(TrafficLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        interactions = first_of(node, *_LISTS)
        first = interactions[0] if type(interactions) is list and interactions else None
        request = first.get("request") if type(first) is dict else None
        return type(request) is dict and "method" in request and first_of(request, "uri", "url") is not None

    def exchanges(self, entry: JsonObject) -> Iterator[Exchange]:
        for interaction in as_objects(first_of(entry, *_LISTS)):
            request, response = object_at(interaction, "request"), object_at(interaction, "response")
            status = first_of(response, "status_code", "code", "status")
            status = status.get("code") if type(status) is dict else status
            url = str(first_of(request, "uri", "url"))
            yield Exchange(str(request.get("method")), url, status, _body(request), _body(response))


def _body(message: JsonObject) -> Json:
    """Pydantic AI's serializer keeps JSON as `parsed_body`, and old releases for HTTPX have `content`."""
    return _content(first_of(message, "parsed_body", "body", "content"))


def _content(body: Json) -> Json:
    if type(body) is dict and "base64_string" in body:
        return from_base64(body["base64_string"])
    if type(body) is dict and body.keys() <= {"string", "encoding"}:
        return _content(body.get("string"))
    return body


DIALECT = Dialect(log=Cassette)
