"""A model on loopback for the four captured APIs. It calls `lookup`, and answers once it has the result."""

import gzip
import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.providers.server import Request, Turn, response

ARGUMENTS = {"order": "A-1"}
RESULT, REPLY = "shipped on Monday", "It has shipped."


def whole(api, is_call, number):
    if api == "gemini":
        part = {"functionCall": {"name": "lookup", "args": ARGUMENTS}} if is_call else {"text": REPLY}
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 3},
            "responseId": f"reply-{number}",
        }
    turn = Turn(calls=[("lookup", ARGUMENTS)]) if is_call else Turn(REPLY)
    text = json.dumps(response(api, turn) | {"id": f"reply-{number}"})
    return json.loads(text.replace('"id0"', f'"call_{number:020}"'))


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat_events(reply):
    (choice,) = reply["choices"]
    deltas = [{"role": "assistant"}]
    deltas += [{"content": half} for half in _halves(choice["message"]["content"] or "")]
    for call in choice["message"].get("tool_calls", ()):
        deltas.append({"tool_calls": [call | {"index": 0, "function": {"name": "lookup", "arguments": ""}}]})
        halves = _halves(call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": half}}]} for half in halves]
    chunk = {"id": reply["id"], "object": "chat.completion.chunk", "created": 1, "model": "m"}
    for delta in [*deltas, {}]:
        reason = None if delta else choice["finish_reason"]
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    yield chunk | {"choices": [], "usage": reply["usage"]}


def _responses_events(reply):
    yield {"type": "response.created", "response": reply | {"status": "in_progress", "output": []}}
    for index, item in enumerate(reply["output"]):
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": reply}


def _messages_events(reply):
    block = reply["content"][-1]
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    if block["type"] == "text":
        empty, deltas = {"text": ""}, [{"type": "text_delta", "text": half} for half in _halves(REPLY)]
    else:
        halves = _halves(json.dumps(ARGUMENTS))
        empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in halves]
    yield {"type": "content_block_start", "index": 0, "content_block": block | empty}
    yield from ({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reply["stop_reason"]},
        "usage": {"output_tokens": 3},
    }
    yield {"type": "message_stop"}


def _gemini_events(reply):
    if "text" not in reply["candidates"][0]["content"]["parts"][0]:
        return [reply]
    first, last = ({"content": {"role": "model", "parts": [{"text": half}]}} for half in _halves(REPLY))
    return [reply | {"candidates": [first]}, reply | {"candidates": [last | {"finishReason": "STOP"}]}]


_EVENTS = {
    "chat": _chat_events,
    "responses": _responses_events,
    "messages": _messages_events,
    "gemini": _gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        data = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(gzip.decompress(data) if self.headers["content-encoding"] else data)
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        server.requests.append(request)
        if server.statuses and (status := server.statuses.pop(0)) != 200:
            self.send_error(status)
            return
        path = self.path.partition("?")[0].replace("/completions", "")
        api = next((each for each in _EVENTS if path.endswith(each)), "gemini")
        reply = whole(api, RESULT not in request.text, next(server.numbers))
        is_stream = body.get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        if server.compressed:
            self.send_header("content-encoding", "gzip")
        self.end_headers()
        packer = zlib.compressobj(wbits=31)
        for piece in self._stream(api, reply) if is_stream else [json.dumps(reply)]:
            data = piece.encode()
            self.wfile.write(
                packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if server.compressed else data
            )
        self.wfile.write(packer.flush() if server.compressed else b"")

    def _stream(self, api, reply):
        if api == "chat":
            yield ": waiting\n\n"
        for number, event in enumerate(_EVENTS[api](reply)):
            if not self.server.before_event(number):
                return
            yield (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        if api == "chat":
            yield "data: [DONE]\n\n"

    def log_message(self, *_):
        pass


@contextmanager
def upstream_server():
    """`statuses` are the first answers. A stream ends early where `before_event` gives false."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.statuses, server.numbers = [], [], count(1)
        server.compressed, server.before_event = False, lambda number: True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
