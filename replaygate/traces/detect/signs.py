"""Signs of a call, whatever the format. Each is an error unless a call that was read explains it."""

from collections.abc import Iterator
from functools import lru_cache

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.calls import ARGUMENT_KEYS, ID_KEYS, UNIQUE_ID_LENGTH
from replaygate.traces.detect.foreign import as_foreign_call, is_foreign_key
from replaygate.traces.detect.formats import SPAN_KEYS
from replaygate.traces.detect.patterns import compiled
from replaygate.traces.detect.printed import printed_objects
from replaygate.traces.detect.unclaimed import (
    SEE_DOCS,
    KnownCalls,
    UnclaimedCall,
    as_unclaimed,
    find_unclaimed,
    lists_expectations,
    names_calls,
    squeezed,
)
from replaygate.traces.shapes import as_id, describe, first_of

FINISH_KEYS = frozenset(
    "finish_reason finishReason finish_reasons stop_reason stopReason done_reason".split()
)
_ANNOUNCES = r"(?i)(?:malformed_|unexpected_)?(?:tool|function)[-_ ]?(?:calls?|use)"
_FINISH_HOLDERS = ("delta", "messageStop", "response_metadata", "kwargs", "data")
_ANNOUNCING_KEYS = FINISH_KEYS.union(_FINISH_HOLDERS)
_QUOTED_ID_KEYS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId")
_SEARCH_KEYS = ("webSearchQueries", "web_search_queries", "web_search_requests")
_RESULT_KEYS = frozenset({"result", "output", "content", "response", "observation"})
_RESULT_TYPE = r"(?i)(?:tool|function)[-_. ]?(?:call[-_. ]?)?(?:result|output|response|return)$"
_STEPS_KEY = r"(?i)(?:steps|actions|commands|executions|tools|tools?_?(?:used|runs|results|outputs))$"
_OUTCOME_KEYS = ("result", "output", "observation", "stdout", "exit_code", "exitCode")
# Agents and people receive messages too, so only OpenAI's names for tools count.
_TOOL_RECIPIENT = r"python|browser|web|bio|(?:functions|python|browser|web|container|dalle|canmore)\.[\w.-]+"

_KIND_KEY = r"(?i)(?:^|span[._]?|run_?|event_?|observation[._]?)(?:type|kind)$|operation[._]name$"
_TOOL_KIND = r'(?i)"?(?:execute[-_ ]?tool|tool(?:[-_. ]?(?:execution|run|start|end|span))?)"?'
_TOOL_NAME_KEY = r"(?:^|\.)tool\.name$"
_SPAN_DETAILS = ("attributes", "span_data", "spanData", "meta", "tags")
_SPAN_MARKS = SPAN_KEYS.union(
    _SPAN_DETAILS,
    "trace_id start_time startTime started_at startedAt start_ns duration duration_ms latency"
    " input inputs output outputs".split(),
)
# `as_sign` gives nothing for an object that has none of these, unless its type or its own key is a call's.
_TELLING_KEYS = _SPAN_MARKS.union(_QUOTED_ID_KEYS, _SEARCH_KEYS, ARGUMENT_KEYS, ["toolInput", "recipient"])

_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
# A type is plain if it has one of these words, and no other words than these and the qualifiers.
_PLAIN_WORDS = frozenset(
    "text markdown refusal transcript transcription summary message comment"
    " thinking reasoning thought signature compaction"
    " image img audio video file document doc pdf media attachment binary blob uri url data json resource"
    " screenshot upload citation citations annotation source reference cache guard".split()
)
_QUALIFIERS = frozenset(
    "input output inline local redacted encrypted plain content block part param delta chunk point control"
    " link id ref asset pointer container metadata base user system assistant".split()
)
# What a user attaches for the model to cite, though its name sounds like a tool's result.
_PLAIN_TYPES = ("search_result", "searchResult")


class StrayResult(UnclaimedCall, frozen=True):
    """A tool's result that no call was waiting for."""

    call_id: str | None = None
    digest: int | None = None
    """Of the result, where it is known, since a short id may be used again for another call."""
    opens_log: bool = False
    is_reused: bool = False
    """Even a long id says nothing here."""

    @property
    def cause(self) -> str:
        return (
            f"{self.seen} has no call: a tool ran, but its call is missing or in no known format; {SEE_DOCS}"
        )

    def is_explained(self, known: KnownCalls) -> bool:
        if self.call_id is None:
            if self.digest is None:
                return self.name in known.by_name if self.name else bool(known.calls)
            return self.opens_log and any(digest_of(call.result) == self.digest for call in known.calls)
        return any(
            (len(self.call_id) >= UNIQUE_ID_LENGTH and not self.is_reused)
            or call.result is None
            or self.digest in (None, digest_of(call.result))
            for call in known.by_id.get(self.call_id, ())
        )


class Announcement(UnclaimedCall, frozen=True):
    """A finish reason which says that the model stopped to call a tool."""

    is_placed: bool = True
    """Its response is known, and has no call. Otherwise any call may be the one that it announces."""

    @property
    def cause(self) -> str:
        return f"a finish reason announces tool calls, but none was found in the response; {SEE_DOCS}"

    def is_explained(self, known: KnownCalls) -> bool:
        return not self.is_placed and bool(known.calls)


class UnknownPart(UnclaimedCall, frozen=True):
    """A part of a message, or an item, that no dialect reads and that is not plainly text or media."""

    call_ids: tuple[str, ...] = ()
    unknown_type: str | None = None
    """Set where nothing in it looks like a call."""

    @property
    def is_like_call(self) -> bool:
        return self.unknown_type is None

    @property
    def cause(self) -> str:
        if self.unknown_type is None:
            return super().cause
        seen = f"a part or item of the unknown type {self.unknown_type[:40]!r}"
        return f"{seen} is neither text nor media, and may be a tool call; {SEE_DOCS}"

    def is_explained(self, known: KnownCalls) -> bool:
        named = (call for each in self.call_ids for call in known.by_id.get(each, ()))
        return any(self.name in (None, call.name) for call in named) and (
            self.arguments is None or super().is_explained(known)
        )


class ToolSpan(UnclaimedCall, frozen=True):
    @property
    def cause(self) -> str:
        return f"{self.seen} is a tool's span, but is in no known format; {SEE_DOCS}"


class Step(UnclaimedCall, frozen=True):
    """A tool or a command with its outcome, or a message that is addressed to a tool."""

    command: str | None = None

    def is_explained(self, known: KnownCalls) -> bool:
        if self.command is None:
            return super().is_explained(known)
        return bool(known.calls) and squeezed(self.command) in known.squeezed_arguments


class HostedSearch(UnclaimedCall, frozen=True):
    """The queries or the count of the searches that the provider ran, in a response's metadata."""

    @property
    def cause(self) -> str:
        return f"{self.seen} records a search by the provider, but is in no known format; {SEE_DOCS}"

    def is_explained(self, known: KnownCalls) -> bool:
        return any("search" in call.name.lower() for call in known.calls)


def digest_of(result: Json) -> int:
    return hash(repr("" if result is None else result))


def announces_calls(node: JsonObject) -> bool:
    for key in FINISH_KEYS.intersection(node):
        reason = node[key].get("unified") if type(node[key]) is dict else node[key]
        for each in reason if type(reason) is list else [reason]:
            if type(each) is str and compiled(_ANNOUNCES).fullmatch(each):
                return True
    return False


def item_announces_calls(item: JsonObject) -> bool:
    """A message or a stream event may keep its finish reason a level or two down."""
    if _ANNOUNCING_KEYS.isdisjoint(item):
        return False
    inner = (item[key] for key in _FINISH_HOLDERS if type(item.get(key)) is dict)
    return announces_calls(item) or any(map(item_announces_calls, inner))


def as_tool_span(node: JsonObject, key: str = "") -> ToolSpan | None:
    """For a span of any tracer that calls it a tool's, by its kind or by an attribute."""
    if key in _SPAN_DETAILS:
        return None  # The span that holds these details has been looked at.
    if _SPAN_MARKS.isdisjoint(node) and "." not in "".join(node):
        return None
    details = [node[each] for each in _SPAN_DETAILS if type(node.get(each)) is dict]
    fields = [pair for each in (node, *details) for pair in each.items() if type(pair[1]) is str]
    name = next((value for key, value in fields if compiled(_TOOL_NAME_KEY).search(key)), None)
    if name is None:
        if not any(
            compiled(_TOOL_KIND).fullmatch(value) and compiled(_KIND_KEY).search(key) for key, value in fields
        ):
            return None
        # A tool's definition is of the kind `tool` too, but it has neither an id nor a time.
        if "description" in node and SPAN_KEYS.isdisjoint(node):
            return None
        given = dict(reversed(fields))
        name = first_of(given, "tool_name", "toolName", "tool", "name")
    return ToolSpan(name, None, describe(node))


def as_stray_result(node: JsonObject) -> StrayResult | None:
    """For an object that quotes a call's id, or whose type says that it is a result."""
    call_id = as_id(first_of(node, *_QUOTED_ID_KEYS))
    kind = node.get("type")
    is_typed = type(kind) is str and compiled(_RESULT_TYPE).search(kind) is not None
    if not is_typed and (call_id is None or _RESULT_KEYS.isdisjoint(node)):
        return None
    call_id = call_id or as_id(first_of(node, "call_id", "callId"))
    name = first_of(node, "tool_name", "toolName", "tool", "name")
    seen = f"a tool result ({describe(node)})"
    return StrayResult(name if type(name) is str else None, None, seen, call_id=call_id)


def _as_call_event(node: JsonObject) -> UnknownPart | None:
    """A protocol such as AG-UI or ACP tells of a call in several events, none of which looks like one."""
    call_id = as_id(node.get("toolCallId"))
    label = first_of(node, "type", "sessionUpdate") if call_id else None
    if call_id and type(label) is str and label.lower().startswith("tool_call"):
        return UnknownPart(None, None, describe(node), call_ids=(call_id,))
    return None


def _is_step(node: JsonObject, key: str) -> bool:
    """A step that is only planned has no outcome, and a tool's definition only describes one."""
    if not key or first_of(node, *_OUTCOME_KEYS) is None or (key == "tools" and "result" not in node):
        return False
    return compiled(_STEPS_KEY).search(key) is not None


def _as_tool_step(node: JsonObject, key: str) -> Step | None:
    if not _is_step(node, key):
        return None
    name = first_of(node, "tool", "tool_name", "toolName", *(["name"] if key.startswith("tool") else []))
    return Step(name, None, describe(node)) if type(name) is str else None


def _as_message_sign(node: JsonObject, key: str) -> Step | None:
    """Beside the messages these prove nothing: a row may list the commands that set it up or graded it."""
    if type(command := node.get("command")) is str and _is_step(node, key):
        return Step(None, None, describe(node), command=command)
    if node.get("role") == "assistant" and type(to := node.get("recipient")) is str:
        is_on_channel = node.get("channel") in ("commentary", "analysis") and to not in ("all", "user", "")
        if is_on_channel or compiled(_TOOL_RECIPIENT).fullmatch(to):
            return Step(to.removeprefix("functions."), None, "a message whose `recipient` is a tool")
    return None


def as_indirect_sign(node: JsonObject, key: str = "") -> UnclaimedCall | None:
    if any(map(node.get, _SEARCH_KEYS)):
        return HostedSearch(None, None, describe(node))
    sign = as_tool_span(node, key) or as_stray_result(node) or _as_tool_step(node, key)
    return sign or _as_call_event(node) or as_foreign_call(node, key)


def as_sign(node: JsonObject, key: str = "") -> UnclaimedCall | None:
    """What an object that no dialect reads shows by itself. `key` is the one that it sits under."""
    return as_unclaimed(node, key) or as_indirect_sign(node, key) or _as_message_sign(node, key)


def find_signs(value: Json, key: str = "") -> Iterator[UnclaimedCall]:
    """Searches a value that no dialect reads."""
    if type(value) is str:
        yield from printed_objects(value)
    elif type(value) is list:
        for item in value:
            yield from find_signs(item, key)
    elif type(value) is dict:
        if sign := as_sign(value, key):
            yield sign
            return
        if announces_calls(value):
            yield Announcement(None, None, "", is_placed=False)
        for inner, item in value.items():
            if item and not lists_expectations(inner):
                yield from find_signs(item, inner)


def may_show_signs(value: Json, key: str = "") -> bool:
    """False only if `find_signs` gives nothing. It clears the usual rest of a message, such as its usage."""
    if type(value) is not dict:
        return type(value) in (str, list)
    if not _TELLING_KEYS.isdisjoint(value) or "." in "".join(value) or (key and _is_telling(key[-100:])):
        return True
    for inner, item in value.items():
        if is_foreign_key(inner):
            return True
        if type(item) is str:
            if "=" in item or ":" in item or (inner == "type" and _is_telling(item[-100:])):
                return True
        elif item and may_show_signs(item, inner):
            return True
    return not FINISH_KEYS.isdisjoint(value) and announces_calls(value)


@lru_cache(maxsize=1024)
def _is_telling(word: str) -> bool:
    """Whether a type, or the key above an object, can by itself make the object a sign."""
    is_call = names_calls(word) or is_foreign_key(word)
    return is_call or any(compiled(each).search(word) for each in (_RESULT_TYPE, _STEPS_KEY))


def part_signs(part: JsonObject, from_model: bool) -> list[UnclaimedCall]:
    """For a part or an item that no dialect reads."""
    kind = _type_of(part, from_model)
    if kind is None or _is_plain(kind):
        return list(find_signs(part))
    bodies = [part, *(value for value in part.values() if type(value) is dict)]
    quoted = (as_id(body.get(key)) for body in bodies for key in (*ID_KEYS, "callId", "tool_use_id"))
    ids = tuple(filter(None, quoted))
    calls = [UnknownPart(each.name, each.arguments, each.seen, call_ids=ids) for each in find_unclaimed(part)]
    return [*calls] or [UnknownPart(None, None, "", call_ids=ids, unknown_type=kind)]


def _type_of(part: JsonObject, from_model: bool) -> str | None:
    kind = first_of(part, "type", "part_kind", "block_type", "$type", "_type")
    if type(kind) is str:
        return kind
    # Some APIs give a part no type, but one key that holds its body.
    bodies = [key for key, value in part.items() if _is_body(value)]
    if not from_model or "role" in part:
        return None
    return next((key for key in bodies if not _is_plain(key)), None)


def _is_body(value: Json) -> bool:
    return bool(value) if type(value) is dict else type(value) is str and value.startswith("{")


@lru_cache(maxsize=1024)
def _is_plain(kind: str) -> bool:
    words = {word.lower() for word in compiled(_WORD).findall(kind)} - _QUALIFIERS
    return kind in _PLAIN_TYPES or (bool(words) and words <= _PLAIN_WORDS) or kind == "metadata"
