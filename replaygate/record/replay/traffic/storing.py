"""A recording's `traffic`: masked, short, and the same whenever the model gave the same answers."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, ValidationError, convert, to_builtins
from msgspec.structs import replace

from replaygate.errors import ReplaygateError
from replaygate.model.trace import Json, JsonObject

HISTORY_KEYS = ("messages", "input", "contents")

# The Agents SDK draws it at random, and only for api.openai.com. The model never sees it.
_UNSEEN_KEYS = ("prompt_cache_key",)
_KINDS_WITH_ID = (
    "chat.completion chat.completion.chunk response message reasoning function_call tool_use".split()
)
_RANDOM_ID = re.compile(r"[A-Za-z0-9_-]{12,}")
_TIMES = ("created", "created_at", "completed_at")
_NOISE = ("obfuscation", "timings")
_TOKEN_LISTS = ("logprobs", "logprobsResult", "token_ids")

_Variable = Annotated[str, Meta(pattern=r"^[^=\x00]+$")]


class Exchange(Struct, kw_only=True, omit_defaults=True):
    url: str
    """`$NAME/path` if it came from a variable."""
    headers: dict[str, str] = {}
    request: JsonObject = {}
    extends: Annotated[int, Meta(ge=0)] | None = None
    """In a file, a request may be given as that of this earlier exchange, with `added` after its history."""
    added: list[Json] = []
    stream: Literal["text/event-stream", "application/x-ndjson"] | None = None
    reply: Json
    """A list of events, if it was streamed."""


class Traffic(Struct, omit_defaults=True):
    key_variables: list[_Variable]
    exchanges: list[Exchange]
    addresses: dict[_Variable, Annotated[str, Meta(pattern=r"^https://[^\x00]+$")]] = {}
    """The variables that held a provider's own public address."""

    @property
    def url_variables(self) -> list[str]:
        return [found[1] for each in self.exchanges if (found := re.match(r"\$([^/?=\x00]+)", each.url))]


def stored_traffic(seen: JsonObject, redact: Callable[[Json], Json]) -> JsonObject:
    """From what the worker saw."""
    sent = [
        each | {"url": each["urls"][0], "urls": None, "request": seen_part(each)}
        for each in seen["exchanges"]
    ]
    exchanges = convert(redact(_without_chance(sent)), list[Exchange])
    for exchange in exchanges:
        if "<secret:" in json.dumps(exchange.reply):
            exchange.reply = _without_tokens(exchange.reply)
    shortened = [_shortened(exchange, exchanges[:index]) for index, exchange in enumerate(exchanges)]
    stored: JsonObject = to_builtins(Traffic(seen["key_variables"], shortened, seen.get("addresses", {})))
    return stored


def read_traffic(stored: JsonObject) -> Traffic:
    """Each request is whole again. Raises ReplaygateError."""
    try:
        traffic = convert(stored, Traffic)
    except ValidationError as error:
        raise _damaged(str(error)) from None
    for index, exchange in enumerate(traffic.exchanges):
        if exchange.extends is not None:
            base = traffic.exchanges[exchange.extends].request if exchange.extends < index else {}
            if (key := history_key(base)) is None:
                raise _damaged(f"exchange {index} extends no earlier request")
            exchange.request = base | {key: [*base[key], *exchange.added]}
        events = exchange.reply if isinstance(exchange.reply, list) else [None]
        if exchange.stream and not all(isinstance(event, dict) and "data" in event for event in events):
            raise _damaged(f"the reply of exchange {index} is no list of events")
    return traffic


def seen_part(sent: JsonObject) -> JsonObject:
    return {key: value for key, value in sent["request"].items() if key not in _UNSEEN_KEYS}


def history_key(request: JsonObject) -> str | None:
    return next((key for key in HISTORY_KEYS if isinstance(request.get(key), list)), None)


def _damaged(cause: str) -> ReplaygateError:
    return ReplaygateError(f"`recording.traffic` is damaged: {cause}")


def _shortened(exchange: Exchange, earlier: list[Exchange]) -> Exchange:
    """Each request repeats the prompt, the tools and all that went before."""
    request = exchange.request
    if (key := history_key(request)) is not None:
        for index, base in reversed(list(enumerate(earlier))):
            length = len(base.request[key]) if history_key(base.request) == key else 0
            if json.dumps(request | {key: request[key][:length]}) == json.dumps(base.request):
                return replace(exchange, request={}, extends=index, added=request[key][length:])
    return exchange


def _without_chance(exchanges: list[JsonObject]) -> Json:
    """Random ids, times, and the order in which parallel agents were answered would change every row."""
    drawn: set[str] = set()
    for exchange in exchanges:
        request = json.dumps(exchange["request"])
        for part in _provider_objects(exchange["reply"]):
            part.update({key: 1 for key in _TIMES if type(part.get(key)) in (int, float)})
            for key in _NOISE:
                part.pop(key, None)
            ids = (str(part.get(key)) for key in ("id", "call_id"))
            drawn.update(name for name in ids if _RANDOM_ID.fullmatch(name) and name not in request)

    def with_ids(value: Json, rename: Callable[[str], str]) -> str:
        return _RANDOM_ID.sub(
            lambda word: rename(word[0]) if word[0] in drawn else word[0], json.dumps(value)
        )

    def order(exchange: JsonObject) -> tuple[int, str]:
        text = with_ids(exchange["request"], lambda _: "")
        return len(text), text

    names: dict[str, str] = {}

    def numbered(name: str) -> str:
        # Clients tell an id's kind by its prefix.
        prefix = found[0] if (found := re.match(r"[a-z]+[_-]", name)) else "id_"
        return names.setdefault(name, f"{prefix}r{len(names) + 1}")

    return json.loads(with_ids(sorted(exchanges, key=order), numbered))


def _provider_objects(node: Json) -> Iterator[JsonObject]:
    """The parts of a reply that its provider made up, as opposed to a call's arguments."""
    if isinstance(node, dict):
        kind = str(node.get("object") or node.get("type"))
        if kind in _KINDS_WITH_ID or kind.startswith("response.") or "function" in node:
            yield node
        node = [value for key, value in node.items() if key not in ("input", "args", "arguments", "tools")]
    for child in node if isinstance(node, list) else ():
        yield from _provider_objects(child)


def _without_tokens(node: Json) -> Json:
    """A list of the reply's tokens spells its secret out."""
    if isinstance(node, dict):
        return {key: None if key in _TOKEN_LISTS else _without_tokens(value) for key, value in node.items()}
    return list(map(_without_tokens, node)) if isinstance(node, list) else node
