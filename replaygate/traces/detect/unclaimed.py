"""Objects that look like tool calls but that no dialect claimed: errors, unless they repeat a call."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.json import Encoder

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.calls import NAME_KEYS, parse_arguments
from replaygate.traces.detect.formats import SPAN_DETAIL_KEYS, SPAN_KEYS
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.shapes import describe, first_of

_CALL_TYPE = re.compile(r"(?i)(?:tool|function)[-_ ]?(?:call|use|invocation|request)$")
_CALL_LIST = re.compile(r"(?i)(?:tool|function)[-_ ]?(?:call|use|invocation)s$|^executed_?tools$")
_NOT_MADE = re.compile(
    r"(?i)(?<![a-z])(?:expect|reference|ground_?truth|gold)"
    r"|^(?:evaluation_criteria|reward_info|target|ideal|tool_choice|response_format|must_call|approvals)$"
    r"|^input_examples$"
)
_NOT_ALPHANUMERIC = r"\\+[nrt]|\\+u[0-9a-fA-F]{4}|[^0-9A-Za-z]"
_canonical = Encoder(order="sorted").encode

SEE_DOCS = "see docs/formats.md"


class KnownCalls:
    """The calls that were read, indexed as they are asked for."""

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self.taken: Counter[str] = Counter()
        """How many calls have been taken to explain each text in a reply."""

    @cached_property
    def untaken(self) -> dict[int, Call]:
        """The others, by their `id()`."""
        return {id(call): call for call in self.calls}

    @cached_property
    def squeezed_arguments(self) -> str:
        return " ".join(squeezed(str(call.arguments)) for call in self.calls)

    @cached_property
    def fingerprints(self) -> set[tuple[str, bytes]]:
        return set(map(fingerprint, self.calls))

    @cached_property
    def by_name(self) -> dict[str | None, list[Call]]:
        return self._by("name")

    @cached_property
    def by_id(self) -> dict[str | None, list[Call]]:
        return self._by("id")

    def _by(self, field: str) -> dict[str | None, list[Call]]:
        index: dict[str | None, list[Call]] = {}
        for call in self.calls:
            index.setdefault(getattr(call, field), []).append(call)
        return index


class UnclaimedCall(Struct, frozen=True):
    """Evidence of a call that no dialect read. `signs.py` has the kinds that do not look like one."""

    name: str | None
    arguments: bytes | None
    """None for a span, whose input is seldom the call's exact arguments."""
    seen: str
    line: int | None = None
    """Set where a conversation spans lines."""

    @property
    def cause(self) -> str:
        return f"{self.seen} looks like a tool call, but is in no known format; {SEE_DOCS}"

    @property
    def is_like_call(self) -> bool:
        """Whether it is the call itself, in a shape that no dialect reads."""
        return type(self) is UnclaimedCall

    def is_explained(self, known: KnownCalls) -> bool:
        if self.arguments is None:
            return self.name in known.by_name
        return (self.name, self.arguments) in known.fingerprints


def fingerprint(call: Call) -> tuple[str, bytes]:
    return call.name, _canonical(call.arguments)


def squeezed(text: str) -> str:
    """The same for a value however it was quoted and escaped."""
    return compiled(_NOT_ALPHANUMERIC).sub("", text)


def unexplained(unclaimed: Iterable[UnclaimedCall], calls: list[Call]) -> list[UnclaimedCall]:
    known = KnownCalls(calls)
    return [each for each in dict.fromkeys(unclaimed) if not each.is_explained(known)]


@lru_cache(maxsize=4096)
def lists_expectations(key: str) -> bool:
    """Whether a key holds what should have been called, rather than what was."""
    return _NOT_MADE.search(key) is not None


def names_calls(word: str) -> bool:
    """Whether a key or a type ends as the name of a call does, or that of a list of them."""
    return bool(_CALL_TYPE.search(word) or _CALL_LIST.search(word))


def as_unclaimed(node: JsonObject, key: str = "") -> UnclaimedCall | None:
    """`key` is the one that the object, or its list, sits under."""
    name = next((node[each] for each in NAME_KEYS if type(node.get(each)) is str), None)
    kind = node.get("type")
    if not SPAN_KEYS.isdisjoint(node):
        details = next((node[each] for each in SPAN_DETAIL_KEYS if type(node.get(each)) is dict), node)
        if details.get("type") in ("tool", "TOOL"):
            return UnclaimedCall(str(details.get("name")), None, describe(node))
        if first_of(node, "arguments", "args", "tool_input") is None:
            return None
    arguments = _arguments(node)
    if name is not None and arguments is not None:
        parsed = parse_arguments(arguments)
        canonical = _canonical({"input": arguments} if parsed is None else parsed)
        return UnclaimedCall(name, canonical, describe(node))
    is_labelled = _CALL_LIST.search(key) or (type(kind) is str and _CALL_TYPE.search(kind))
    is_labelled = is_labelled or (arguments is not None and _CALL_TYPE.search(key))
    if is_labelled and node and not any(type(each) is dict and as_unclaimed(each) for each in node.values()):
        return UnclaimedCall(name, None, describe(node))
    return None


def _arguments(node: JsonObject) -> Json:
    arguments = first_of(node, "arguments", "args", "tool_input", "toolInput", "tool_args")
    if arguments is not None:
        # A command line or an MCP prompt has a name and a list of arguments too.
        return None if type(arguments) is list else arguments
    arguments = first_of(node, "input", "parameters", "params")
    if type(arguments) is not dict or "description" in node or _is_schema(arguments):
        return None if "name" in node or "description" in node else arguments
    return arguments


def _is_schema(value: JsonObject) -> bool:
    return "properties" in value or value.get("type") in ("object", "OBJECT")


def find_unclaimed(value: Json, key: str = "") -> Iterator[UnclaimedCall]:
    if type(value) is list:
        for item in value:
            yield from find_unclaimed(item, key)
    elif type(value) is dict:
        if call := as_unclaimed(value, key):
            yield call
            return
        for inner, item in value.items():
            if type(item) in (dict, list) and not lists_expectations(inner):
                yield from find_unclaimed(item, inner)
