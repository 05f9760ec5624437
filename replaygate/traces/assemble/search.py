"""Finds known shapes inside a record, whatever keys, lists or strings they are wrapped in."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from replaygate.errors import InputError, UndecidableError
from replaygate.inspectors.jsontext import embedded_json
from replaygate.model.trace import Json, JsonObject, Message, ToolDefinition
from replaygate.traces.assemble.dialect import Log, entry_format, item_format, reply_dialects
from replaygate.traces.assemble.items import result_of
from replaygate.traces.assemble.segments import Segment, names_output
from replaygate.traces.calls import has_unique_id
from replaygate.traces.definitions import DEFINITION_KEYS, certain_definitions, definitions_in
from replaygate.traces.detect import formats, signs
from replaygate.traces.detect.printed import printed_objects
from replaygate.traces.detect.unclaimed import UnclaimedCall, as_unclaimed, fingerprint, lists_expectations
from replaygate.traces.shapes import ShapeError, as_id, first_of
from replaygate.traces.usage import USAGE_KEYS

RECORD_ID_KEYS = ("id", "trace_id", "task_id", "session_id", "custom_id", "eval_id")
_CASE_KEYS = ("trial", "epoch", "task_id", "custom_id", "eval_id", "expect")
_TRAINING_KEYS = {"messages", "tools", "functions", "parallel_tool_calls"}
_ENVELOPE_KEYS = ("", "message", "payload", "data", "item", "event", "chunk")
_CALL_KEYS = frozenset({"tool", "tool_name", "toolName", "tool_input", "function_name"})


class Found(Struct):
    segments: list[Segment] = []
    entries: list[tuple[str, type[Log], JsonObject]] = []
    """Log entries, each with its format's name and reader."""
    rows: list[JsonObject] = []
    """Objects that are records in their own right."""
    unclaimed: list[UnclaimedCall] = []
    tools: Sequence[ToolDefinition] = ()

    def extend(self, other: "Found") -> None:
        self.segments += other.segments
        self.entries += other.entries
        self.rows += other.rows
        self.unclaimed += other.unclaimed
        self.tools = self.tools or other.tools


def record_id(record: JsonObject) -> str | None:
    for key in RECORD_ID_KEYS:
        if key in record and (found := as_id(record[key])) is not None:
            return found
    return None


def is_row(record: JsonObject, found: Found) -> bool:
    """Whether a record is one case with an identity of its own, rather than one step of a longer log."""
    if first_of(record, *_CASE_KEYS) is not None:
        return not any(segment.is_log_entry for segment in found.segments)
    if _is_training_example(record, found):
        return True
    if record_id(record) is None or not formats.SPAN_KEYS.isdisjoint(record):
        return False
    return not any(segment.is_reply or segment.is_log_entry for segment in found.segments)


def is_bare(record: JsonObject) -> bool:
    return record.keys() <= _TRAINING_KEYS


def is_exchange(record: JsonObject, found: Found) -> bool:
    """Whether a record is one request and the model's turn, under an id that other requests share."""
    if len(found.segments) != 2 or first_of(record, "id", *_CASE_KEYS) is not None:
        return False
    sent, received = found.segments
    is_turn = sent.is_start and not received.is_start
    return is_turn and all(call.result is None for call in received.parsed.calls)


def _is_training_example(record: JsonObject, found: Found) -> bool:
    """It offers tools as a request does, but ends with the model's turn, and its call ids are made up."""
    if not (found.tools and len(found.segments) == 1 and is_bare(record)):
        return False
    last, calls = found.segments[0].items[-1], found.segments[0].parsed.calls
    return type(last) is dict and last.get("role") == "assistant" and not any(map(has_unique_id, calls))


def search(value: Json, only: str | None = None, key: str = "") -> Found:
    """`only` names the one log format to look for; `key` is the one that the value sits under."""
    if type(value) is dict:
        return _search_object(value, only, key)
    if type(value) is list:
        return _search_list(value, only, key)
    if type(value) is not str:
        return Found()
    inner = _inside(value)
    return Found(unclaimed=printed_objects(value)) if inner is None else search(inner, only, key)


def _inside(text: str) -> Json:
    if text.startswith(("data: {", "data:{", "event: ")):
        from replaygate.traces.io.textlogs import read_events

        events = [event for _, event, _ in read_events(text.encode().splitlines(), "")]
        for event in events:
            if isinstance(event, InputError):
                raise ShapeError(f"in a recorded event stream, {event.cause}")
        return events
    try:
        return embedded_json(text)
    except UndecidableError as error:
        raise ShapeError(str(error)) from None


def _search_list(values: list[Json], only: str | None, key: str) -> Found:
    for api in reply_dialects(values[0]) if len(values) > 1 and type(values[0]) is dict else ():
        values = api.join_chunks(values)
    if any(is_item(value, only) for value in values):
        return Found([Segment(values, key)])
    found = Found()
    for value in values:
        inner = search(value, only, key if key not in _ENVELOPE_KEYS else "items")
        has_start = any(segment.is_start for segment in inner.segments)
        if type(value) is dict and has_start and is_row(value, inner):
            found.rows.append(value)
        else:
            found.extend(inner)
    return found


def is_item(value: Json, only: str | None) -> bool:
    return type(value) is dict and item_format(value) is not None and entry_format(value, only) is None


def _search_object(node: JsonObject, only: str | None, key: str) -> Found:
    if log := entry_format(node, only):
        return Found(entries=[(*log, node)])
    if item_format(node):
        segment = Segment([node], key)
        segment.is_reply = any(each.is_reply_item(node) for each in reply_dialects(node))
        segment.is_log_entry = key in _ENVELOPE_KEYS and not segment.is_reply
        segment.follows = as_id(first_of(node, *formats.SESSION_KEYS)) if segment.is_log_entry else None
        return Found([segment])
    if key and type(node.get("candidate")) is dict and "tool_calls" in node["candidate"]:
        return Found(rows=[node])
    found = _search_values(node, only, key)
    call = as_unclaimed(node, key)
    if call and not (found.segments or found.entries):
        return Found(unclaimed=[call])
    if call and (call.arguments is None or _CALL_KEYS.intersection(node) or _has_only_results(found)):
        found.unclaimed.append(call)
    _read_exchange(node, found)
    found.unclaimed += _signs_beside(node, key, found, call is not None)
    return found


def _signs_beside(node: JsonObject, key: str, found: Found, is_like_call: bool) -> Iterator[UnclaimedCall]:
    """What an object that is no message shows of a call, given what was found inside it."""
    if found.entries or found.rows:
        return
    if not is_like_call and (sign := signs.as_indirect_sign(node, key)):
        yield sign
    if signs.announces_calls(node) and not any(segment.parsed.calls for segment in found.segments):
        yield signs.Announcement(None, None, "", is_placed=bool(found.segments))
    output = node.get("output")
    if (
        type(output) is list
        and not found.segments
        and any(api.is_reply(node) for api in reply_dialects(node))
    ):
        for item in output:
            yield from signs.part_signs(item, True) if type(item) is dict else ()


def _has_only_results(found: Found) -> bool:
    return not found.entries and not any(segment.parsed.events for segment in found.segments)


def _search_values(node: JsonObject, only: str | None, parent: str) -> Found:
    found = Found()
    children = []
    for key, value in node.items():
        if not value or type(value) not in (dict, list, str) or lists_expectations(key):
            continue
        # A system prompt may be written as a message with the role `user`.
        if key in formats.SYSTEM_KEYS and type(value) is dict and value.keys() & formats.SYSTEM_PART_KEYS:
            continue
        if key in DEFINITION_KEYS and (tools := certain_definitions(value)):
            found.tools = tools
            continue
        child = search(value, only, key or "value")
        original = formats.DUPLICATE_KEYS.get(key) or formats.DUPLICATE_KEYS.get((parent, key))
        if original and _is_within(child, search(node.get(original), only, original)):
            child.segments = []
        if key in DEFINITION_KEYS and not child.segments:
            found.tools = found.tools or definitions_in(value)
        # The order of keys means nothing: what was sent comes first, then the rest, longest first.
        opens = bool(child.segments) and child.segments[0].is_start
        size = sum(len(segment.parsed.events) for segment in child.segments if not segment.is_log_entry)
        children.append(((not opens, names_output(key), size if opens else -size, key), child))
    for _, child in sorted(children, key=lambda each: each[0]):
        found.extend(child)
    return found


def _is_within(part: Found, whole: Found) -> bool:
    def calls(found: Found) -> Counter[tuple[str, bytes]]:
        return Counter(fingerprint(call) for segment in found.segments for call in segment.parsed.calls)

    return bool(whole.segments) and calls(part) <= calls(whole)


def _read_exchange(node: JsonObject, found: Found) -> None:
    """Reads the prompt, the system prompt and the links that stand beside the messages."""
    segments = found.segments
    prompt = first_of(node, "input", "prompt", "contents")
    is_text_prompt = type(prompt) is str and "model" in node and _inside(prompt) is None
    if is_text_prompt and not any(segment.is_start for segment in segments):
        segments.insert(0, Segment([{"role": "user", "content": prompt}]))
    if not segments:
        return
    first = segments[0]
    system = first_of(node, *formats.SYSTEM_KEYS)
    system = result_of(first_of(system, *formats.SYSTEM_PART_KEYS) if type(system) is dict else system)
    if type(system) is str and system and first.is_start:
        first.parsed.events.insert(0, Message("system", system))
    link = first_of(node, *formats.LINK_KEYS)
    link = link.get("id") if type(link) is dict else link
    if api := next((each for each in reply_dialects(node) if each.is_reply(node)), None):
        usage = first_of(node, *USAGE_KEYS)
        for segment in segments:
            if not segment.is_start or segment.items is node.get("output"):
                segment.is_reply, segment.is_log_entry = True, False
                own_ids, quoted = api.reply_links(segment.items)
                segment.reply_ids = list(map(as_id, (first_of(node, *formats.REPLY_ID_KEYS), *own_ids)))
                segment.usage = usage, first_of(node, *formats.REPLY_ID_KEYS)
                usage = None  # It covers all of the response's choices.
                if link is None and segment is first:
                    link = quoted
    elif step := next(filter(None, (each.step_usage(node) for each in reply_dialects(node))), None):
        first.usage = step
        first.parsed.add_usage(*step)
    if first.is_log_entry:
        link = first_of(node, *formats.SESSION_KEYS)
    first.follows = first.follows or as_id(link)
