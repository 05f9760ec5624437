"""One conversation's exchanges with the model: kept as they happen or, offline, answered from a recording."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn
from urllib.parse import parse_qsl, urlencode, urlsplit

from . import state, variables
from .streams import EVENT_STREAM, JSON_LINES, read_events, write_events

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_SENDINGS = ("socket.connect", "socket.sendto", "socket.sendmsg")
# Of a request's headers, only these change what a model does.
_FEATURE_HEADER = re.compile(r".*-beta|anthropic-version")


class Exchanges:
    current: ClassVar["Exchanges | None"] = None

    def __init__(self, stored_reply: Callable[[dict[str, Any]], Any]) -> None:
        self.kept: list[dict[str, Any]] = []
        self.turns = 0
        """How many of them a framework had announced as a model's turn."""
        self._stored_reply = stored_reply

    def keep(self, request: Any, body: dict[str, Any], reply: dict[str, Any]) -> None:
        self.kept.append(_described(request, body) | reply)

    def answer(self, request: Any, body: dict[str, Any]) -> Any:
        """The stored reply, as a response of the request's own library."""
        if (reply := self._stored_reply(_described(request, body))) is None:
            give_up("a request has no stored reply")
        kind = reply.get("stream")
        text = write_events(reply["reply"], kind) if kind else json.dumps(reply["reply"])
        library = sys.modules[type(request).__module__.partition(".")[0]]
        headers = {"content-type": kind or "application/json"}
        # A response that is made from `content` counts as read, and cannot be streamed raw.
        return library.Response(
            200, headers=headers, stream=library.ByteStream(text.encode()), request=request
        )


def reply_in(response: Any) -> dict[str, Any] | None:
    """None for an error, and for a body that could not be searched for secrets."""
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if not response.is_success:
            return None
        if response.content.lstrip().startswith((b"data:", b"event:")):
            kind = EVENT_STREAM
        if kind in (EVENT_STREAM, JSON_LINES):
            return {"stream": kind, "reply": read_events(response.content.decode("utf-8-sig"), kind)}
        return {"reply": json.loads(response.content)}
    except ValueError:
        return None


def _described(request: Any, body: dict[str, Any]) -> dict[str, Any]:
    parts = urlsplit(str(request.url))
    query = urlencode([(name, value) for name, value in parse_qsl(parts.query) if name != "key"])
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query).geturl()
    headers = {name: value for name, value in request.headers.items() if _FEATURE_HEADER.fullmatch(name)}
    return {"urls": variables.spellings(url), "headers": headers, "request": body}


def give_up(reason: str) -> NoReturn:
    state.unanswered.append(reason)
    raise state.Stop


def go_offline() -> None:
    """From here on no Python code in this process reaches a network, whatever client it uses."""
    state.is_offline = True

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event in _LOOKUPS:
            host = details[0]
        elif event in _SENDINGS and isinstance(details[1], tuple):
            host = details[1][0]
        else:
            return
        # On Windows, an event loop's own pair of sockets is connected over loopback.
        if host and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
            name = host.decode(errors="replace") if isinstance(host, bytes) else host
            give_up(f"the agent connects to {name}, and only its exchanges with the model are stored")

    sys.addaudithook(audit)
