"""The YAML of a VCR cassette, as JSON. It works on parser events, so no tag ever builds a Python object."""

from collections.abc import Iterator
from typing import Any

import yaml

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json
from replaygate.model.trace import Json
from replaygate.text import decode
from replaygate.traces.io.lines import Record
from replaygate.traces.io.pasted import yaml_leftover

_MAX_ALIASED = 1_000_000


def read_cassette(data: bytes, name: str) -> Iterator[Record]:
    """Each interaction as a cassette of its own, so that it keeps its line."""
    text = decode(data, name, with_line=True)
    builder = _Builder(text, name)
    try:
        for event in builder.events:
            if isinstance(event, yaml.NodeEvent):
                for interaction in _interactions(builder.value(event, 0), name):
                    line = builder.lines.get(id(interaction), 1)
                    yield line, {"interactions": [interaction]}, 0
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        place = mark.line + 1 if mark else None
        if place and (leftover := yaml_leftover(text, place)):
            place, problem = leftover
        raise InputError(name, place, f"the cassette is not valid YAML: {problem}") from None


def _interactions(document: Json, name: str) -> list[Json]:
    lists = document if type(document) is dict else {}
    found = lists.get("interactions", lists.get("http_interactions"))
    sent, received = lists.get("requests"), lists.get("responses")
    # LangChain's serializer keeps requests and responses in two lists.
    if type(sent) is list and type(received) is list and len(sent) == len(received):
        found = [{"request": a, "response": b} for a, b in zip(sent, received, strict=True)]
    if type(found) is not list and document is not None:
        raise InputError(name, 1, "the cassette has no list of interactions, each with its response")
    return found or []


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.lines: dict[int, int] = {}
        self._name = name
        self._anchors: dict[str, tuple[Json, int]] = {}
        self._count = self._aliased = 0

    def value(self, event: Any, depth: int) -> Json:
        if depth > MAX_DEPTH:
            raise self._error(event, f"the YAML is nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before, self._count = self._count, self._count + 1
        value = _scalar(event) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        if depth == 2:
            self.lines[id(value)] = event.start_mark.line + 1
        return value

    def _alias(self, event: Any) -> Json:
        if event.anchor not in self._anchors:
            raise self._error(event, "the cassette is not valid YAML: an alias has no anchor before it")
        value, size = self._anchors[event.anchor]
        self._count, self._aliased = self._count + size, self._aliased + size
        if self._aliased > _MAX_ALIASED:
            raise self._error(event, f"aliases repeat more values than the limit of {_MAX_ALIASED:,}")
        return value

    def _collection(self, start: Any, depth: int) -> Json:
        children = []
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(self.value(event, depth + 1))
        if isinstance(start, yaml.SequenceStartEvent):
            return children
        mapping = dict(zip(map(str, children[::2]), children[1::2], strict=True))
        if 2 * len(mapping) < len(children):
            raise self._error(start, "a key is given twice in this mapping of the cassette")
        return mapping

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(self._name, event.start_mark.line + 1, cause)


def _scalar(event: Any) -> Json:
    if (event.tag or "").endswith("binary"):
        return {"base64_string": event.value}
    if not event.implicit[0]:
        return event.value
    try:
        return None if event.value in ("", "~") else parse_json(event.value.encode())
    except ValueError:
        return event.value
