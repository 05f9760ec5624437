"""Says where two masked requests differ."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from replaygate.inspectors.jsontext import as_json
from replaygate.model.trace import Json
from replaygate.text import shorten

SECRET = "<secret>"

_BEFORE, _AFTER, _SHOWN = 25, 40, 120
_ANCHOR = 12


def differences(then: Json, now: Json, path: str = "") -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        yield from _of_members(then, now, f"{path}." if path else "")
    elif isinstance(then, list) and isinstance(now, list):
        old, new = _by_name(then), _by_name(now)
        if old is None or new is None:
            old, new = dict(enumerate(then)), dict(enumerate(now))
        elif old.keys() == new.keys() and list(old) != list(new):
            yield f"{path} are in another order"
        yield from _of_members(old, new, f"{path}[", "]")
    elif isinstance(then, str) and isinstance(now, str):
        if then != now and then != (now := _masked_alike(then, now)):
            start = sum(1 for _ in takewhile(bool, map(str.__eq__, then, now)))
            yield f"{path} was {_excerpt(then, start)}, and is now {_excerpt(now, start)}"
    elif type(then) is not type(now) or then != now:
        yield f"{path} was {_shown(then)}, and is now {_shown(now)}"


def _of_members(then: dict[Json, Json], now: dict[Json, Json], start: str, end: str = "") -> Iterator[str]:
    for key in then | now:
        path = f"{start}{key}{end}"
        if key not in now:
            yield f"{path} is gone"
        elif key not in then:
            yield f"{path} is new: {_shown(now[key])}"
        else:
            yield from differences(then[key], now[key], path)


def _by_name(items: list[Json]) -> dict[Json, Json] | None:
    """For tools, so that one that is added does not make all after it differ."""
    named = {}
    for item in items:
        definition = item.get("function", item) if isinstance(item, dict) else None
        if not isinstance(definition, dict) or not isinstance(name := definition.get("name"), str):
            return None
        named[name] = item
    return named if len(named) == len(items) else None


def _masked_alike(then: str, now: str) -> str:
    """A word can be known for a secret by a later part of the conversation, which has not come yet."""
    start = 0
    for before, after in pairwise(then.split(SECRET)):
        left, right = re.escape(before[-_ANCHOR:]), re.escape(after[:_ANCHOR]) or r'(?![^\s"])'
        if found := re.compile(rf'{left}([^\s"]{{6,256}}?){right}').search(now, start):
            now, start = now[: found.start(1)] + SECRET + now[found.end(1) :], found.start(1) + len(SECRET)
    return now


def _excerpt(text: str, start: int) -> str:
    cut = max(start - _BEFORE, 0)
    return json.dumps("…" * bool(cut) + shorten(text[cut:], start - cut + _AFTER), ensure_ascii=False)


def _shown(value: Json) -> str:
    return shorten(as_json(value), _SHOWN)
