"""Reads messages and their parts, whichever dialect each is in."""

from collections.abc import Iterable

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation, Role
from replaygate.traces.assemble.dialect import dialect, item_format
from replaygate.traces.detect.formats import PART_CALL_KEYS
from replaygate.traces.detect.printed import printed_message
from replaygate.traces.detect.signs import UnknownPart, item_announces_calls, part_signs
from replaygate.traces.detect.unclaimed import fingerprint
from replaygate.traces.registry import DEFAULT_FORMAT
from replaygate.traces.shapes import decoded, first_of, without

_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
_TEXT_KEYS = frozenset({"type", "text", "refusal", "content", "logprobs"})
_MESSAGE_KEYS = frozenset({"role", "content", "parts", "kwargs"})
_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "agent": "assistant",
}


def role_of(name: Json) -> Role:
    """A speaker who is not known to be the person or the model counts as part of the prompt."""
    return _ROLES.get(name.lower(), "system") if type(name) is str else "system"


def read_item(item: JsonObject, conversation: Conversation) -> bool:
    return _read_as(item_format(item), item, conversation)


def _read_as(name: str | None, item: JsonObject, conversation: Conversation) -> bool:
    if name is None or (read := dialect(name).read_item) is None:
        return False
    if conversation.format == DEFAULT_FORMAT:
        conversation.format = name
    calls_before, signs_before = len(conversation.mentioned), len(conversation.unclaimed)
    read(item, conversation)
    if len(conversation.mentioned) == calls_before:
        if item_announces_calls(item):
            conversation.announce_calls(may_have_run=_MESSAGE_KEYS.isdisjoint(item))
    elif signs := conversation.unclaimed[signs_before:]:
        # A message may hold a call twice: in a part of its provider's own, and in its list of calls.
        listed = set(map(fingerprint, conversation.mentioned[calls_before:]))
        conversation.unclaimed[signs_before:] = [
            each
            for each in signs
            if not (type(each) is UnknownPart and (each.name, each.arguments) in listed)
        ]
    return True


def read_items(items: Iterable[Json], conversation: Conversation) -> None:
    """Messages, or the loose parts of an assistant's message."""
    for item in items:
        if type(item) is dict and not read_item(item, conversation):
            read_content([item], "assistant", conversation)
        elif type(item) is list:
            read_items(item, conversation)
        elif type(item) is str:
            _read_string(item, conversation)


def _read_string(text: str, conversation: Conversation) -> None:
    """In place of a message, a logger may have put its JSON, or the printed object."""
    if type(inner := decoded(text)) is str:
        conversation.suspect(printed_message(text))
    else:
        read_items([inner], conversation)


def read_messages(items: list[Json], conversation: Conversation) -> None:
    """As `read_items`, but quicker, for a conversation that is still empty."""
    (dialect(DEFAULT_FORMAT).read_messages or read_items)(items, conversation)


def read_content(content: Json, role: Role, conversation: Conversation) -> None:
    """A message's text and parts. All the text of a human turn makes one message."""
    texts: list[str] = []
    has_attachment = has_items = False
    for part in content if type(content) is list else [content]:
        if (text := text_of(part)) is not None:
            texts.append(text)
            if type(part) is str and part is not content and role == "assistant":
                conversation.suspect(printed_message(part))
            elif type(part) is dict and len(part) > 1 + ("type" in part):
                conversation.scan_for_calls(without(part, _TEXT_KEYS))
        elif type(part) is dict and (name := item_format(part)):
            if role != "user" and texts:
                conversation.say(role, "\n".join(texts))
                texts = []
            has_items = _read_as(name, part, conversation)
        elif part is not None:
            has_attachment = True
            # Content that is one object, and no list of parts, may be the model's structured answer.
            if type(part) is dict and type(content) is list:
                conversation.suspect(part_signs(part, role == "assistant"))
            else:
                conversation.scan_for_calls(part)
    if any(texts) or ((texts or has_attachment) and not has_items):
        conversation.say(role, "\n".join(texts))


def text_of(part: Json) -> str | None:
    if type(part) is str:
        return part
    if type(part) is not dict:
        return None
    if part.get("type") not in _TEXT_TYPES:
        return _respelled_text(part) if "text" in part else None
    if part.get("thought"):
        return None
    if len(part) == 2 and "type" in part and type(text := part.get("text")) is str:
        return text
    text = first_of(part, "text", "refusal", "content" if "type" in part else "text")
    is_text = type(text) is str and (text or len(part) <= 2)
    return text if is_text and first_of(part, *PART_CALL_KEYS) is None else None


def _respelled_text(part: JsonObject) -> str | None:
    """A serializer may write a type as its enum's name, such as `TEXT`."""
    kind = part["type"].strip(" .").lower() if type(part["type"]) is str else ""
    return text_of(part | {"type": kind}) if kind in _TEXT_TYPES else None


def result_of(content: Json) -> Json:
    """A result made only of text parts is that text."""
    if type(content) is list and content and all(type(part) is dict for part in content):
        texts = [
            text_of(part) if (len(part) <= 3 and "type" in part) or len(part) == 1 else None
            for part in content
        ]
        if None not in texts:
            return "\n".join(text or "" for text in texts)
    return content
