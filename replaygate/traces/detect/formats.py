"""Narrows down the formats of an object by its keys and type, without importing any dialect."""

from collections.abc import Iterable
from functools import lru_cache

from replaygate.model.trace import JsonObject
from replaygate.traces.registry import FORMATS


def _words(lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(" ".join(lists).split())


MARK_KEYS = frozenset(_words(each.keys for each in FORMATS))
REPLY_KEYS = frozenset(_words(each.reply_keys for each in FORMATS))
REPLY_ID_KEYS = ("id", *_words(each.reply_id_keys for each in FORMATS))
LINK_KEYS = _words(each.link_keys for each in FORMATS)
_COMMON_SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "thread_id")
SESSION_KEYS = (*_COMMON_SESSION_KEYS, *_words(each.session_keys for each in FORMATS))
SPAN_KEYS = frozenset(_words(each.span_keys for each in FORMATS))
SPAN_DETAIL_KEYS = _words(each.span_detail_keys for each in FORMATS)
SYSTEM_KEYS = ("system", "system_prompt", "instructions", *_words(each.system_keys for each in FORMATS))
SYSTEM_PART_KEYS = _words(each.system_part_keys for each in FORMATS)
PART_CALL_KEYS = _words(each.part_call_keys for each in FORMATS)
DUPLICATE_KEYS = {key: original for each in FORMATS for key, original in each.duplicates.items()}


def possible_formats(node: JsonObject) -> tuple[str, ...]:
    kind = node.get("type")
    return _marked(MARK_KEYS.intersection(node), kind[:32] if type(kind) is str else "")


def possible_reply_formats(node: JsonObject) -> list[str]:
    if REPLY_KEYS.isdisjoint(node):
        return []
    return [each.name for each in FORMATS if each.reply_keys and node.keys() & each.reply_keys.split()]


@lru_cache(maxsize=1024)
def _marked(keys: frozenset[str], kind: str) -> tuple[str, ...]:
    return tuple(
        each.name
        for each in FORMATS
        if kind.startswith(tuple(each.types.split())) or not keys.isdisjoint(each.keys.split())
    )
