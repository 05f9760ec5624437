"""Finds the conversations in recorded HTTP exchanges, and passes over all other traffic."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Log
from replaygate.traces.assemble.grouping import OpenConversations
from replaygate.traces.assemble.merge_history import merge
from replaygate.traces.assemble.search import Found, search
from replaygate.traces.detect.unclaimed import fingerprint, unexplained
from replaygate.traces.shapes import ShapeError
from replaygate.traces.traffic.bodies import parse_body

_MODEL_ROUTE = re.compile(
    r"(?i)(?:/completions|/responses|/v1/messages|generateContent|rawPredict|/converse(?:-stream)?"
    r"|/invoke(?:-with-response-stream)?|/(?:api|v\d)/chat|/agentAliases/[^/]+/sessions/[^/]+/text)/?(?:\?|$)"
)
_MODEL_SOCKET = re.compile(r"(?:/v1(?:/[\w-]+)?/(?:realtime|responses)|BidiGenerateContent\w*)/?(?:\?|$)")
_UPGRADED = 101
# Socket.IO puts a packet's type, namespace and number before its JSON.
_PACKET_PREFIX = re.compile(r"\A\d+(?:-?/[^,]*,)?\d*(?=[\[{])")


class Exchange(Struct, frozen=True):
    method: str
    url: str
    status: Json
    request: Json
    """A body: bytes, text, or JSON that the recorder has parsed."""
    response: Json
    frames: Sequence[Json] = ()
    """The messages of a WebSocket."""


class TrafficLog(Log):
    def __init__(self) -> None:
        self._conversations = OpenConversations()
        self._of_sockets: list[Conversation] = []
        self._logs: dict[str, Log] = {}
        """Protocols that HTTP carries, such as MCP."""
        self._done: list[Conversation] = []
        self._unread = Conversation()
        self._count = 0

    def exchanges(self, entry: JsonObject) -> Iterator[Exchange]:
        raise NotImplementedError

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        self._unread.line, self._unread.current_line = self._unread.line or line, line
        for exchange in self.exchanges(entry):
            self._count += 1
            self._read(exchange, line)
        return ()

    def finish(self) -> Iterable[Conversation]:
        asked, carried = [*self._conversations.close(), *self._of_sockets], self._done
        for name, log in self._logs.items():
            carried += _named(log.finish(), name)
        done = [*asked, *carried]
        for conversation in done:
            conversation.end_streams()
        _drop_executions(carried, asked)
        calls = [call for conversation in done for call in conversation.calls]
        # A request for embeddings or a count of tokens has a prompt, but is no conversation.
        done = (
            [each for each in done if each.turn or each.calls or each.causes()]
            or done[:1]
            or [Conversation()]
        )
        done[0].unclaimed += unexplained(self._unread.unclaimed, calls)
        return done

    def _read(self, exchange: Exchange, line: int) -> None:
        is_model = exchange.method.upper() == "POST" and _MODEL_ROUTE.search(exchange.url) is not None
        request = self._parsed(exchange.request, "request", is_model)
        sent = search(request, None, "request")
        is_wanted = is_model or bool(sent.segments or sent.entries)
        # A request that was cancelled has the status 0, and may have received a call by then.
        status = exchange.status if type(exchange.status) is int else 200
        response = self._parsed(exchange.response, "response", is_wanted) if status < 300 else None
        if response is None and 200 <= status < 300 and (is_model or sent.segments):
            cause = "has no body, so its calls are unknown; record it again with bodies"
            raise ShapeError(f"the response of exchange {self._count} {cause}")
        found = Found()
        found.extend(sent)
        found.extend(search(response, None, "response"))
        self._keep(found, self._conversations, line)
        self._read_socket(exchange, line)

    def _read_socket(self, exchange: Exchange, line: int) -> None:
        """Its messages are a log of their own, which no other exchange continues."""
        is_model = exchange.status == _UPGRADED and _MODEL_SOCKET.search(exchange.url) is not None
        if is_model and not exchange.frames:
            cause = "has no messages, so its calls are unknown; record it again with them"
            raise ShapeError(f"the WebSocket of exchange {self._count} {cause}")
        conversations = OpenConversations()
        for frame in exchange.frames:
            body = _PACKET_PREFIX.sub("", frame) if type(frame) is str else frame
            self._keep(search(self._parsed(body, "WebSocket", is_model)), conversations, line)
        self._of_sockets += conversations.close()

    def _keep(self, found: Found, conversations: OpenConversations, line: int) -> None:
        for conversation in conversations.add(found.segments, line):
            conversation.tools = conversation.tools or found.tools
        for name, kind, entry in found.entries:
            log = self._logs.get(name) or self._logs.setdefault(name, kind())
            self._done += _named(log.add(entry, line), name)
        self._unread.suspect(found.unclaimed)
        self._unread.scan_for_calls(found.rows)

    def _parsed(self, body: Json, side: str, is_wanted: bool) -> Json:
        try:
            return parse_body(body)
        except ShapeError as error:
            if is_wanted:
                raise ShapeError(f"the {side} of exchange {self._count} cannot be read: {error}") from None
            return None


def _drop_executions(carried: list[Conversation], asked: list[Conversation]) -> None:
    """A call that the model asked for, and that the agent then sent to an MCP server, is one call."""
    unmatched: dict[tuple[str, bytes], list[Call]] = {}
    for call in reversed([call for each in asked for call in each.calls] if carried else []):
        unmatched.setdefault(fingerprint(call), []).append(call)
    for conversation in carried if unmatched else ():
        executed = set()
        for call in conversation.calls:
            if same := unmatched.get(fingerprint(call)):
                merge(call, same.pop(), conversation)
                executed.add(id(call))
        conversation.events = [event for event in conversation.events if id(event) not in executed]
        conversation.renumber()
        if executed and not conversation.events:
            conversation.turn = 0


def _named(conversations: Iterable[Conversation], name: str) -> Iterator[Conversation]:
    for conversation in conversations:
        conversation.format = name
        yield conversation
