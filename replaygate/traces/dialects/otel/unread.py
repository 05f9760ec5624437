"""Signs of a call on a span that ran no tool, in the attributes and events that no convention covers."""

import re
from collections.abc import Iterator

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.detect.signs import FINISH_KEYS, Announcement, announces_calls
from replaygate.traces.detect.unclaimed import UnclaimedCall, find_unclaimed, lists_expectations, names_calls
from replaygate.traces.dialects.otel.tools import named_tools
from replaygate.traces.shapes import decoded

_FINISH_ENDINGS = tuple(FINISH_KEYS)
_QUOTES_CALLS = re.compile(r'"(?:tool_?[cC]alls?|tool_?[uU]se|function_?[cC]all)"').search


def unread_signs(
    attributes: JsonObject, events: list[tuple[Json, JsonObject]], read: tuple[str, ...], lacks_reply: bool
) -> Iterator[UnclaimedCall]:
    """`read` has the starts of the keys that were read. A reply that was not found may be under any key."""
    for holder, details in (("a span", attributes), *(("a span's event", each) for _, each in events)):
        for key, name in named_tools(details).items():
            yield UnclaimedCall(name, None, f"{holder} with the attribute {key}")
    for key, value in attributes.items():
        if key.endswith(_FINISH_ENDINGS):
            if announces_calls({"finish_reason": decoded(value)}):
                yield Announcement(None, None, "", is_placed=False)
        elif (lacks_reply and "tool" not in key) or (not key.startswith(read) and _holds_calls(key, value)):
            seen = f"the attribute {key} of a {'model ' if lacks_reply else ''}span"
            for each in find_unclaimed(decoded(value)):
                if each.arguments is not None:
                    yield UnclaimedCall(each.name, None, seen)


def _holds_calls(key: str, value: Json) -> bool:
    if type(value) not in (str, list, dict) or (type(value) is str and not value.startswith(("[", "{"))):
        return False
    is_marked = names_calls(key[-100:]) or (type(value) is str and _QUOTES_CALLS(value) is not None)
    return is_marked and not lists_expectations(key)
