"""Clients resend a history in another form than the model gave it. Each call still counts once."""

import json

import pytest

from replaygate.model.trace import Usage
from tests.traces.reading import calls, read_bytes, said, trace_of, traces_of
from tests.traces.test_recorders import URL, cassette
from tests.traces.writers import user

ONE, TWO = "call_0123456789abcdef", "call_fedcba9876543210"


def asked(call_id):
    return {"type": "function_call", "call_id": call_id, "name": "roll", "arguments": "{}"}


def answered(call_id, output="4"):
    return [asked(call_id), {"type": "function_call_output", "call_id": call_id, "output": output}]


def reply(text):
    return {"role": "assistant", "content": text}


def exchange(sent, *received):
    return {"request": {"input": sent}, "response": {"object": "response", "output": list(received)}}


def test_a_call_that_the_client_answers_under_an_id_of_its_own():
    first = [user("Go"), *answered("item_0123456789abcdef")]
    log = [
        exchange([user("Go")], asked(ONE)),
        exchange(first, asked(TWO)),
        exchange([*first, *answered("item_fedcba9876543210", "6")], reply("Ten")),
    ]
    assert [(call.id, call.result) for call in trace_of(*log).calls] == [(ONE, "4"), (TWO, "6")]


def test_an_answered_call_is_not_taken_for_a_later_one_like_it():
    history = [user("Go"), *answered(ONE)]
    trace = trace_of(exchange(history), exchange([*history, *answered(TWO)], reply("Eight")))
    assert [call.id for call in trace.calls] == [ONE, TWO]


def test_equal_conversations_that_run_side_by_side():
    log = [exchange([user("Go")], asked(each)) for each in (ONE, TWO)]
    log += [exchange([user("Go"), *answered(each, each)], reply("Done")) for each in (ONE, TWO)]
    found = [[(call.id, call.result) for call in trace.calls] for trace in traces_of(*log)]
    assert found == [[(ONE, ONE)], [(TWO, TWO)]]


SEARCH = {"type": "web_search_call", "id": "ws_0123456789abcdef", "action": {"query": "q"}}


@pytest.mark.parametrize("resent", [[], [SEARCH | {"action": {"query": "q", "sources": None}}]])
def test_a_hosted_search_that_is_resent_with_nulls_or_not_at_all(resent):
    history = [user("Go"), *resent, reply("Found"), user("More")]
    trace = trace_of(exchange([user("Go")], SEARCH, reply("Found")), exchange(history, reply("No")))
    assert calls(trace) == [("web_search_call", {"query": "q"})]


def model(*parts):
    return {"role": "model", "parts": [{"text": each} if type(each) is str else each for each in parts]}


def chunk(part, tokens=1, **fields):
    usage = {"promptTokenCount": 5, "candidatesTokenCount": tokens}
    return {"candidates": [{"content": model(part)} | fields], "usageMetadata": usage}


@pytest.mark.parametrize(
    "resent", [[model("It is four.")], [model("It is", " four.")], [model("It is"), model(" four.")]]
)
def test_a_streamed_reply_is_one_however_it_is_resent(resent):
    result = {"role": "user", "parts": [{"functionResponse": {"name": "roll", "response": {}}}]}
    history = [user("Go"), model({"functionCall": {"name": "roll", "args": {}}}), result]
    stream = [chunk("It is"), chunk(" four.", 3, finishReason="STOP")]
    trace = trace_of(
        {"request": {"contents": history}, "response": stream},
        {"request": {"contents": [*history, *resent, user("Thanks")]}},
    )
    assert (calls(trace), said(trace, "assistant")) == ([("roll", {})], ["It is four."])
    assert trace.usage == Usage(5, 3)


def test_a_call_that_a_cassette_also_shows_on_its_way_to_an_mcp_server():
    def rpc(number, name):
        head = {"jsonrpc": "2.0", "id": number}
        sent = head | {"method": "tools/call", "params": {"name": name, "arguments": {}}}
        return "https://tools.example/mcp", sent, head | {"result": {"content": []}}

    first = exchange([user("Go")], asked(ONE))
    traffic = [(URL, first["request"], first["response"]), rpc(1, "roll"), rpc(2, "roll"), rpc(3, "wipe")]
    data = cassette([(url, json.dumps(sent), json.dumps(got), 200) for url, sent, got in traffic])
    traces, errors = read_bytes(data)
    assert ([[call.name for call in trace.calls] for trace in traces], errors) == (
        [["roll"], ["roll", "wipe"]],
        [],
    )
