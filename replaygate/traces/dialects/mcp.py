"""The Model Context Protocol's JSON-RPC messages, in whatever envelope a recorder put them."""

from collections.abc import Iterable

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import result_of
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import make_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.shapes import as_id, as_string, first_of, object_at

# These have a name and arguments too, or quote a model's messages.
_NO_CALLS = ("prompts/", "completion/", "sampling/", "notifications/")


class Session(Log):
    def __init__(self) -> None:
        self._conversation = Conversation()
        self._requests: dict[str | None, list[Call | None]] = {}
        """Those without a reply, by id. Client and server each count their own, so an id may have two."""
        self._to_resend: list[Call] = []
        self._server: str | None = None

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return "jsonrpc" in node or (node.get("method") == "tools/call" and type(node.get("params")) is dict)

    def tolerates(self, record: JsonObject) -> bool:
        return True

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        method, request_id = entry.get("method"), as_id(entry.get("id"))
        done = []
        if method == "initialize" and self._conversation.calls:
            done = [self._conversation]
            self._conversation, self._requests, self._to_resend = Conversation(), {}, []
        if method == "initialize":
            self._server = None
        self._conversation.line = self._conversation.line or line
        self._conversation.current_line = line
        if method == "tools/call":
            self._read_call(object_at(entry, "params"), request_id)
        elif method is None:
            self._read_reply(entry, request_id)
        else:
            if request_id is not None:
                self._requests.setdefault(request_id, []).append(None)
            if not as_string(method).startswith(_NO_CALLS):
                self._conversation.scan_for_calls(entry.get("params"))
        return done

    def finish(self) -> Iterable[Conversation]:
        return [self._conversation]

    def _read_call(self, params: JsonObject, request_id: str | None) -> None:
        call = make_call(params.get("name"), params.get("arguments"), request_id)
        is_resent = first_of(params, "inputResponses", "requestState") is not None
        for index, earlier in enumerate(self._to_resend if is_resent else ()):
            if (earlier.name, earlier.arguments) == (call.name, call.arguments):
                call = self._to_resend.pop(index)
                break
        else:
            # The protocol does not show the model's turns.
            self._conversation.add(call).turn = None
            call.server = self._server
        self._requests.setdefault(request_id, []).append(call)

    def _read_reply(self, reply: JsonObject, request_id: str | None) -> None:
        requests = self._requests.pop(request_id, [])
        call = requests.pop() if requests else None
        if requests:
            self._requests[request_id] = requests
        result: Json = first_of(reply, "result", "error")
        details = result if type(result) is dict else {}
        match details:
            case {"serverInfo": {"name": name}} | {
                "_meta": {"io.modelcontextprotocol/serverInfo": {"name": name}}
            }:
                self._server = as_id(name)
        if call is None:
            self._conversation.define(definitions_in(details.get("tools")))
        elif details.get("resultType") == "input_required":
            self._to_resend.append(call)
        else:
            call.server = call.server or self._server
            output = result_of(details.get("content")) or details.get("structuredContent") or result
            ran(call, output, error=details.get("isError") is True or reply.get("error") is not None)


DIALECT = Dialect(log=Session)
