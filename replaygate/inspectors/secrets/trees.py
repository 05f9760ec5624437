"""Reads and rewrites the strings of a JSON tree, including the JSON that its strings hold."""

import json
import re
from collections.abc import Callable, Iterator

from replaygate.inspectors.jsontext import JSON_STARTS, embedded_json_or_none
from replaygate.inspectors.patterns import encodable, lazy
from replaygate.inspectors.secrets.contexts import COMMAND_START
from replaygate.inspectors.secrets.names import is_label
from replaygate.inspectors.secrets.values import reads_as_words
from replaygate.inspectors.secrets.wrapping import MAX_WRAPPINGS
from replaygate.model.trace import Json, JsonObject

Rewrite = Callable[[str], str]

# A card or phone number may be sent as a JSON number.
_LONG_NUMBERS = range(10**6, 10**19)
_SEQUENCES = (list, tuple)
_LITERAL = lazy(r'"(?:[^"\\]++|\\.)*+"|(?<![\w.+-])[1-9][0-9]{5,18}(?![\w.])')


def name_of_member(parent: JsonObject, key: str, outer: str | None = None) -> str:
    """The name that `parent[key]` goes by: in `{"name": "X-Api-Key", "value": …}` it is the header's.

    `outer` is the parent's own name, which a lone `value` takes, and which can make a `token` a cursor.
    """
    if key in ("value", "Value"):
        for label in ("name", "key", "Name", "Key"):
            if isinstance(name := parent.get(label), str):
                return name if is_label(name) else key
        return outer or key
    if key == "token" and outer in ("page", "paging", "pagination", "cursor"):
        return "page_token"
    return key


def name_of_item(parent: list[Json], index: int, key: str | None) -> str | None:
    """The name that `parent[index]` goes by: the first of a pair, the words before it, or the list's key."""
    item, before = parent[index], parent[index - 1] if index else None
    if not isinstance(item, str) or not isinstance(before, str):
        return key
    if is_label(before) and (before.startswith("--") or (len(parent) == 2 and not reads_as_words(item))):
        return before
    if before.startswith("-") or item.startswith("-"):
        words = [parent[n] for n in sorted({0, min(1, index - 1), index - 1})]
        command = "".join(f"{word[:64]} " for word in words if isinstance(word, str))
        if COMMAND_START.match(command):
            return command
    return key


def named_strings(value: Json) -> Iterator[tuple[str | None, str]]:
    """Every key and string, each string with the names that it goes by."""
    pending: list[tuple[str | None, Json, int]] = [(None, value, 0)]
    while pending:
        key, node, depth = pending.pop()
        if isinstance(node, str):
            yield key, node
            if depth < MAX_WRAPPINGS and (inner := embedded_json_or_none(encodable(node), partial=True)):
                pending.append((key, inner, depth + 1))
        elif isinstance(node, dict):
            for name, child in reversed(node.items()):
                pending += (name_of_member(node, name, key), child, depth), (None, name, MAX_WRAPPINGS)
        elif isinstance(node, list | tuple):
            items = list(node)
            for index in reversed(range(len(items))):
                pending.append((key, items[index], depth))
                if (name := name_of_item(items, index, key)) != key:
                    pending.append((name, items[index], MAX_WRAPPINGS))


def keys_and_texts(value: Json) -> tuple[set[str], list[str]]:
    """All that `named_strings` gives or `rewritten` rewrites, outermost first and without the names."""
    keys: set[str] = set()
    texts: list[str] = []
    pending = [value]
    for _ in range(MAX_WRAPPINGS + 1):
        wrapped = []
        for node in pending:
            if isinstance(node, str):
                texts.append(node)
                if node[:1] in JSON_STARTS:
                    wrapped.append(embedded_json_or_none(encodable(node), partial=True))
            elif isinstance(node, dict):
                keys.update(node)
                pending += node.values()
            elif isinstance(node, _SEQUENCES):
                pending += node
            elif type(node) is int and node in _LONG_NUMBERS:
                texts.append(str(node))
        if not (pending := wrapped):
            break
    return keys, texts


def map_strings(value: Json, for_text: Rewrite, for_key: Rewrite, *, number_keys: bool = False) -> Json:
    """A copy of a tree with every string and key rewritten, in document order.

    Of keys that become equal only the last is kept, unless `number_keys` tells them apart.
    """
    if isinstance(value, str):
        return for_text(value)
    if type(value) is int and value in _LONG_NUMBERS:
        return value if (text := for_text(str(value))) == str(value) else text
    if isinstance(value, list | tuple):
        return [map_strings(item, for_text, for_key, number_keys=number_keys) for item in value]
    if not isinstance(value, dict):
        return value
    copy: JsonObject = {}
    repeats = 1
    for key, child in value.items():
        name = wanted = for_key(key)
        while number_keys and name != key and (name in copy or name in value):
            repeats += 1
            name = f"{wanted}#{repeats}"
        copy[name] = map_strings(child, for_text, for_key, number_keys=number_keys)
    return copy


def rewritten(value: Json, rewrite: Rewrite, depth: int = 0) -> Json:
    """`map_strings` for data that is read again: no key is lost, and JSON in a string stays valid."""

    def for_literal(literal: re.Match[str]) -> str:
        before = json.loads(literal[0])
        after = rewritten(before, rewrite, depth + 1)
        return literal[0] if after == before else json.dumps(after, ensure_ascii=literal[0].isascii())

    def for_text(text: str) -> str:
        holds_json = depth < MAX_WRAPPINGS and embedded_json_or_none(encodable(text)) is not None
        return _LITERAL.sub(for_literal, text) if holds_json else rewrite(text)

    return map_strings(value, for_text, rewrite, number_keys=True)
