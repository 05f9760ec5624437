"""What is stored of an agent's exchanges with its model, and which requests count as the same."""

import json
from pathlib import Path

import pytest

from replaygate.record.frameworks.streams import EVENT_STREAM, JSON_LINES, read_events, write_events
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import trial_options
from replaygate.record.replay.traffic.replies import StoredReplies
from replaygate.record.replay.traffic.storing import read_traffic, stored_traffic
from replaygate.record.selection import fixtures_in
from replaygate.stack.loading import Settings, Stack
from tests import credentials
from tests.record.project import fixture
from tests.support import write_rows

TOKEN = credentials.github_token("traffic")
PIECES = {
    "chat": lambda text: {"choices": [{"index": 0, "delta": {"content": text}}]},
    "chat call": lambda text: {"choices": [{"delta": {"tool_calls": [{"function": {"arguments": text}}]}}]},
    "responses": lambda text: {"type": "response.output_text.delta", "delta": text},
    "anthropic": lambda text: {"index": 1, "delta": {"type": "input_json_delta", "partial_json": text}},
    "gemini": lambda text: {"candidates": [{"content": {"parts": [{"text": text}]}}]},
    "ollama": lambda text: {"message": {"role": "assistant", "content": text}},
}


@pytest.fixture
def new_case(tmp_path):
    path = write_rows(Path(tmp_path, "cases.jsonl"), [fixture("a", "<secret:token:1> <secret:token:2>")])
    stack = Stack("stack.yaml", Settings("agent"), None, None, None)
    return lambda: Case(*fixtures_in([str(path)], print), stack, trial_options(None))


@pytest.fixture
def replies(new_case):
    def stored(*exchanges):
        traffic = stored_traffic({"exchanges": exchanges, "key_variables": []}, new_case().redact)
        return json.dumps(traffic), StoredReplies(read_traffic(traffic), new_case())

    return stored


def sent(*messages, **options):
    history = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
    return {
        "urls": ["https://model.example/chat"],
        "headers": {},
        "request": {"messages": history, **options},
    }


def asks(*ids):
    return {"role": "assistant", "tool_calls": [{"id": each, "function": {"name": "f"}} for each in ids]}


def result(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def tool(name, description=""):
    return {"function": {"name": name, "description": description}}


@pytest.mark.parametrize("api", PIECES)
def test_a_streamed_text_is_stored_in_one_piece(api):
    kind = JSON_LINES if api == "ollama" else EVENT_STREAM
    text = write_events([{"data": PIECES[api](letter)} for letter in TOKEN], kind).replace("\n", "\r\n")
    assert read_events(text, kind) == [{"data": PIECES[api](TOKEN)}, {"data": PIECES[api]("")}]


def test_interleaved_calls_stay_apart_and_events_keep_their_names():
    def piece(index, text):
        return {"event": "content_block_delta", "data": {"index": index, "delta": {"partial_json": text}}}

    text = write_events([piece(0, "a"), piece(1, "b"), piece(0, "c"), piece(1, "d")], EVENT_STREAM)
    assert read_events(f": ping\n\n{text}", EVENT_STREAM)[:2] == [piece(0, "ac"), piece(1, "bd")]


def test_a_request_stores_only_what_it_adds_and_each_reply_is_used_once(replies):
    first, second = sent("A long prompt."), sent("A long prompt.", asks("x"), result("x", "Found."))
    text, stored = replies(second | {"reply": 2}, first | {"reply": 1})
    assert text.count("A long prompt.") == 1
    assert [stored.reply_for(each)["reply"] for each in (first, second)] == [1, 2]
    assert stored.reply_for(first) is None


def test_drawn_ids_the_cache_key_and_the_order_of_results_are_no_difference(replies):
    _, stored = replies(
        sent(asks("x", "y"), result("y", "2"), result("x", "1"), prompt_cache_key="a") | {"reply": 1}
    )
    assert stored.reply_for(sent(asks("p", "q"), result("p", "2"), result("q", "1"))) is None
    assert stored.reply_for(sent(asks("p", "q"), result("p", "1"), result("q", "2"), prompt_cache_key="b"))


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"model": "b"}, 'model was "a", and is now "b"'),
        ({"seed": True}, "seed was 1, and is now true"),
        ({"temperature": 0}, "temperature is new: 0"),
        ({"tools": [tool("g")]}, "tools[f] is gone"),
        ({"tools": [tool("g"), tool("f")]}, "tools are in another order"),
        (
            {"tools": [tool("f"), tool("g", "New.")]},
            'tools[g].function.description was "", and is now "New."',
        ),
    ],
)
def test_a_difference_is_named(replies, changed, said):
    options = {"model": "a", "seed": 1, "tools": [tool("f"), tool("g")]}
    _, stored = replies(sent("Hi.", **options) | {"reply": 1})
    assert stored.reply_for(sent("Hi.", **options | changed)) is None
    assert str(stored.miss).splitlines()[1:] == [f"  {said}"]


def test_a_secret_is_neither_stored_nor_shown(replies):
    key = credentials.pem("traffic")
    reply = {"arguments": json.dumps({"key": key}), "logprobs": [{"token": TOKEN[8:20]}]}
    text, stored = replies(sent(f"Use {TOKEN} now.") | {"reply": reply})
    assert (TOKEN[8:20] in text, key.splitlines()[1] in text) == (False, False)
    assert stored.reply_for(sent(f"Use {TOKEN} later.")) is None
    assert 'is now "Use <secret> later."' in str(stored.miss)
    given = stored.reply_for(sent(f"Use {TOKEN} now."))["reply"]
    assert "PRIVATE KEY" in json.loads(given["arguments"])["key"]


def test_a_word_that_only_the_reply_shows_to_be_a_secret_still_matches(replies):
    word = credentials.password("traffic")
    text, stored = replies(sent(f"Sign in with {word}, please.") | {"reply": {"password": word}})
    assert word not in text
    assert stored.reply_for(sent("Sign in with nothing at all, please.")) is None
    assert stored.reply_for(sent(f"Sign in with {word}, please."))


def test_one_of_the_fixtures_secrets_is_not_taken_for_another(replies):
    _, stored = replies(sent("Use <secret:token:1>") | {"reply": 1})
    assert stored.reply_for(sent("Use <secret:token:2>")) is None
