"""The messages of a WebSocket, as a HAR file keeps them."""

import base64
import json

import pytest

from tests.traces.reading import errors_of, trace_of, traces_of, transcript
from tests.traces.writers import user

CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "wipe", "arguments": '{"disk": 1}'}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "gone"}
DONE = {"type": "response.output_item.done", "output_index": 0, "item": CALL}
REALTIME = [
    {"type": "session.created", "session": {}},
    {"type": "conversation.item.create", "item": {"type": "message", **user("Go")}},
    {"type": "response.create"},
    DONE | {"event_id": "e1"},
    {"type": "response.done", "response": {"object": "realtime.response", "output": [CALL]}},
    {"type": "conversation.item.create", "item": OUTPUT},
]
RESPONSES = [
    {"type": "response.create", "model": "m", "input": [user("Go")]},
    DONE,
    {"type": "response.completed", "response": {"id": "r1", "output": [CALL]}},
    {"type": "response.create", "model": "m", "previous_response_id": "r1", "input": [OUTPUT]},
]
RESENT = [*RESPONSES[:3], {"type": "response.create", "model": "m", "input": [user("Go"), CALL, OUTPUT]}]
TRANSCRIPT = [("user", "Go"), ("wipe", {"disk": 1}, "gone")]


def text(event):
    return {"opcode": 1, "data": json.dumps(event)}


def binary(event):
    return {"opcode": 2, "data": base64.b64encode(json.dumps(event).encode()).decode()}


def socket_io(event):
    return {"opcode": 1, "data": "42/chat," + json.dumps(["event", event])}


def har(*sockets, url="wss://models.example/v1/realtime?model=m"):
    entry = {"request": {"method": "GET", "url": url}, "response": {"status": 101}}
    return {"log": {"creator": {}, "entries": [entry | {"_webSocketMessages": each} for each in sockets]}}


@pytest.mark.parametrize("frame", [text, binary])
@pytest.mark.parametrize("events", [REALTIME, RESPONSES, RESENT])
def test_a_conversation_over_a_websocket_is_read(events, frame):
    assert transcript(trace_of(har([*map(frame, events)]))) == TRANSCRIPT


def test_each_socket_is_a_conversation_of_its_own():
    frames = [*map(text, REALTIME)]
    assert list(map(transcript, traces_of(har(frames, frames)))) == [TRANSCRIPT, TRANSCRIPT]


@pytest.mark.parametrize("frame", [text, binary, socket_io])
def test_a_call_in_an_unknown_shape_is_refused(frame):
    (error,) = errors_of(har([frame({"run": {"tool": "wipe", "args": {}}})], url="wss://app.example/live"))
    assert "looks like a tool call" in error


def test_other_sockets_are_passed_over():
    frames = [{"data": "ping"}, {"data": "2"}, {"opcode": 2, "data": "AAEC"}, text({"type": "hello"})]
    assert trace_of(har(frames, [], url="wss://app.example/realtime")).calls == []


@pytest.mark.parametrize(
    ("frames", "cause"), [([], "has no messages"), ([{"data": '{"type": "r'}], "cut short")]
)
def test_a_models_socket_that_cannot_be_read_is_an_error(frames, cause):
    (error,) = errors_of(har(frames))
    assert cause in error
