"""An agent's saved `Context`. Its memory and scratchpad are the conversation, which its queues repeat."""

from collections.abc import Iterator

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.grouping import join
from replaygate.traces.assemble.items import read_items
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.assemble.search import is_item, search
from replaygate.traces.calls import has_unique_id
from replaygate.traces.detect.unclaimed import fingerprint
from replaygate.traces.registry import NATIVE
from replaygate.traces.shapes import ShapeError, as_list, as_object, decoded, first_of, without

_AGENT_KEYS = ("user_msg_str", "scratchpad", "current_reasoning")


def is_context(node: JsonObject) -> bool:
    return "is_running" in node and not _state(node).keys().isdisjoint(_AGENT_KEYS)


def read_context(context: JsonObject) -> list[Conversation]:
    """The agent's conversation, and any others that share its chat store."""
    state, conversation = _state(context), Conversation()
    memory = next(_saved_objects(state.get("memory")), {})
    store = as_object(memory.get("chat_store") or {}).get("store")
    if store is None:
        raise ShapeError("this LlamaIndex context was saved without its memory; save the memory's messages")
    key = str(memory.get("chat_store_key"))
    history = as_list(as_object(store).get(key) or [])
    read_items([*history, *_saved_objects(state.get("scratchpad"))], conversation)
    others = [Conversation(id=name) for name in store if name != key]
    for other in others:
        read_items(as_list(store[other.id]), other)
    rest = [without(context, {"state", "globals"}), without(state, {"memory", "scratchpad"})]
    known: dict[tuple[str, bytes], list[Call]] = {}
    for call in conversation.calls:
        known.setdefault(fingerprint(call), []).append(call)
    for saved in _saved_objects(rest):
        found = search(saved, NATIVE)
        conversation.unclaimed += found.unclaimed
        for copy in join(found.segments):
            _add_missing(copy, conversation, known)
    return [conversation, *others]


def _state(context: JsonObject) -> JsonObject:
    """Where it is kept has changed between releases."""
    state = first_of(context, "state", "globals")
    for key in ("state_data", "_data"):
        state = decoded(state.get(key, state)) if type(state) is dict else None
    return state if type(state) is dict else {}


def _saved_objects(value: Json) -> Iterator[JsonObject]:
    """The serializer writes an object as JSON text, beside the name of its class."""
    value = decoded(value)
    if type(value) is dict and "qualified_name" in value and type(value.get("value")) is dict:
        yield value["value"]
    elif is_item(value, None):
        yield value
    elif type(value) in (dict, list):
        for inner in value.values() if type(value) is dict else value:
            yield from _saved_objects(inner)


def _add_missing(copy: Conversation, whole: Conversation, known: dict[tuple[str, bytes], list[Call]]) -> None:
    whole.unclaimed += copy.unclaimed
    whole.faults += copy.faults
    for call in copy.calls:
        alike = known.setdefault(fingerprint(call), [])
        same = next((each for each in reversed(alike) if not _are_apart(each, call)), None)
        if same is None:
            alike.append(whole.add(call))
        elif same.result is None and call.result is not None and same.id == call.id:
            ran(same, call.result, error=call.error)


def _are_apart(one: Call, other: Call) -> bool:
    """Gemini's calls have no id, so an event gives the tool's name for one."""
    return one.id != other.id and all(has_unique_id(call) and call.id != call.name for call in (one, other))
