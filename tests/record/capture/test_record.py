import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from replaygate.errors import InputError
from replaygate.record.capture.routes import all_routes, certain_routes
from tests.credentials import github_token
from tests.record.capture.agent import command, record
from tests.record.capture.upstream import ARGUMENTS, REPLY, RESULT
from tests.record.project import read_rows
from tests.support import replaygate

QUESTION = [{"role": "user", "content": "Where is my order?"}]
CONTENTS = [{"role": "user", "parts": [{"text": "Where is my order?"}]}]
FIRST_REQUESTS = {
    "chat": ({"model": "m", "messages": QUESTION}, "/chat/completions", "OPENAI_BASE_URL"),
    "responses": ({"model": "m", "input": "Where is my order?"}, "/responses", "OPENAI_BASE_URL"),
    "messages": ({"model": "m", "messages": QUESTION}, "/v1/messages?beta=true", "ANTHROPIC_BASE_URL"),
    "gemini": ({"contents": CONTENTS}, "/v1beta/models/m:generateContent", "GOOGLE_GEMINI_BASE_URL"),
}


def calls():
    rows = read_rows("run.jsonl")
    return [
        [(c["name"], c["arguments"], c.get("result")) for c in r["candidate"]["tool_calls"]] for r in rows
    ]


def ids():
    return [row["id"] for row in read_rows("run.jsonl")]


def appears(name):
    deadline = time.monotonic() + 20
    while not Path(name).exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return Path(name).exists()


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("api", FIRST_REQUESTS)
def test_each_api_is_passed_on_and_read(upstream, api, streamed):
    body, path, variable = FIRST_REQUESTS[api]
    if streamed and api == "gemini":
        path = path.replace(":generateContent", ":streamGenerateContent?alt=sse")
    elif streamed:
        body = body | {"stream": True}
    upstream.compressed = streamed
    done = record(f"assert b'lookup' in post({body!r}, {path!r}, {variable!r})")
    assert done.status == 0, done.err
    (request,) = upstream.requests
    assert request.path.endswith(path)
    assert (request.body, request.headers["authorization"]) == (body, f"Bearer {upstream.key}")
    assert calls() == [[("lookup", ARGUMENTS, None)]]
    (row,) = read_rows("run.jsonl")
    assert row["context"]["user_request"] == "Where is my order?"
    assert row["candidate"]["usage"] == {"input_tokens": 10, "output_tokens": 3}


def test_ids_outlast_a_new_prompt_and_another_order(upstream):
    record("converse(); converse('Hello'); converse()")
    first = ids()
    assert calls() == [[("lookup", ARGUMENTS, RESULT)]] * 3
    assert first[0].startswith("where-is-my-order-")
    assert first[2] == f"{first[0]}#2"
    record("converse('Hello', 'Be rude.'); converse(system='Be rude.')")
    assert ids() == [first[1], first[0]]


def test_conversations_at_the_same_time_stay_apart(upstream):
    record(
        "import threading\nfor n in range(12): threading.Thread(target=converse, args=[f'Q{n % 4}']).start()"
    )
    assert calls() == [[("lookup", ARGUMENTS, RESULT)]] * 12
    assert len(set(ids())) == 12


def test_a_streamed_response_is_continued_by_its_id(upstream):
    record(f"""
        post({{"model": "m", "input": "Where?", "stream": True}}, "/responses")
        output = {{"type": "function_call_output", "call_id": f"call_{{1:020}}", "output": {RESULT!r}}}
        post({{"input": [output], "previous_response_id": "reply-1", "stream": True}}, "/responses")
    """)
    assert calls() == [[("lookup", ARGUMENTS, RESULT)]]
    assert read_rows("run.jsonl")[0]["candidate"]["reply"] == REPLY


@pytest.mark.parametrize("compressed", [False, True])
def test_a_stream_is_not_held_back(upstream, compressed):
    upstream.compressed, upstream.before_event = compressed, lambda number: number == 0 or appears("seen")
    done = record("""
        reply = send(asking(stream=True))
        while not reply.readline().startswith(b"data:"): pass
        open("seen", "w").close()
        assert b"[DONE]" in reply.read()
    """)
    assert (done.status, calls()) == (0, [[("lookup", ARGUMENTS, None)]])


def test_gemini_text_that_came_in_pieces_is_one_message(upstream):
    pieces = [{"role": "model", "parts": [{"text": text}]} for text in (REPLY[:7], REPLY[7:])]
    first = [{"role": "user", "parts": [{"text": RESULT}]}]
    second = [*first, *pieces, {"role": "user", "parts": [{"text": "Sure?"}]}]
    record(f"""
        for contents in {first}, {second}:
            post({{"contents": contents}}, "/models/m:streamGenerateContent?alt=sse")
    """)
    (row,) = read_rows("run.jsonl")
    candidate = row["candidate"]
    assert ([each["text"] for each in candidate["dialogue"]], candidate["reply"]) == ([REPLY, "Sure?"], REPLY)
    assert candidate["usage"] == {"input_tokens": 20, "output_tokens": 6}


def test_a_request_of_another_kind_is_passed_on_and_named(upstream):
    done = record("converse(); post({}, '/interactions')")
    assert (done.status, upstream.requests[-1].path) == (0, "/v1/interactions")
    assert "not recorded: POST /v1/interactions" in done.err


def test_a_request_may_be_compressed_and_chunked(upstream):
    record("""
        import gzip
        data = gzip.compress(json.dumps(asking()).encode())
        post(iter([data[:9], data[9:]]), headers={"content-encoding": "gzip"})
    """)
    assert calls() == [[("lookup", ARGUMENTS, None)]]


def test_no_key_is_stored_even_where_the_conversation_repeats_it(upstream):
    header, query, token = "plain-words-" * 2, "other-words-" * 2, github_token("capture")
    text = f"{header} {query} {token}"
    done = record(
        f"post(asking({text!r}), '/chat/completions?key={query}', headers={{'api-key': {header!r}}})"
    )
    assert (done.status, upstream.requests[0].path.endswith(query)) == (0, True)
    stored = Path("run.jsonl").read_text() + done.err
    assert not [
        secret for secret in (header, query, token, "plain-words", token[4:20].lower()) if secret in stored
    ]


def test_a_request_that_is_tried_again_counts_once(upstream):
    upstream.statuses = [429]
    done = record("assert send(asking()).status == 429; converse()")
    assert (done.status, "warning" in done.err, calls()) == (0, False, [[("lookup", ARGUMENTS, RESULT)]])


def test_a_failed_request_keeps_the_results_that_it_held(upstream):
    upstream.statuses = [200, 500, 500]
    done = record("converse(); post(asking('Never answered'))")
    assert calls() == [[("lookup", ARGUMENTS, RESULT)]]
    assert "2 requests got no whole reply" in done.err


def test_half_a_streamed_call_is_not_recorded(upstream):
    upstream.before_event = lambda number: number < 5
    done = record("converse(); post(asking('Cut', stream=True))")
    assert calls() == [[("lookup", ARGUMENTS, RESULT)]]
    assert "was not finished" in done.err


def test_a_command_that_fails_loses_nothing(upstream):
    done = record("converse(); os._exit(7)")
    assert (done.status, calls()) == (2, [[("lookup", ARGUMENTS, RESULT)]])
    assert "exited with status 7" in done.err


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_loses_nothing(upstream, number):
    agent = command("converse(); open('pid', 'w').write(str(os.getpid())); open('done', 'w'); time.sleep(60)")
    with subprocess.Popen(
        [sys.executable, "-m", "replaygate", "record", "--out", "run.jsonl", *agent]
    ) as run:
        assert appears("done")
        run.send_signal(number)
    assert (run.returncode, calls()) == (2, [[("lookup", ARGUMENTS, RESULT)]])
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("pass", "passes its own base URL"),
        ("sys.exit(3)", "exited with status 3 before"),
        ("post({}, '/embeddings?key=abc')", "sent only POST /v1/embeddings\n"),
        ("post(asking())", "answered POST /v1/chat/completions with 401"),
        ("post({}, '/responses', headers={'upgrade': 'websocket'})", "a WebSocket"),
    ],
)
def test_with_nothing_to_record_the_old_file_stays(upstream, code, cause):
    upstream.statuses = [401]
    Path("run.jsonl").write_text("old")
    done = record(code)
    assert (done.status, os.listdir(), Path("run.jsonl").read_text()) == (2, ["run.jsonl"], "old")
    assert cause in done.err


def test_a_server_that_hangs_up_is_a_bad_gateway(upstream):
    upstream.RequestHandlerClass = lambda *_: None
    done = record("open('status', 'w').write(str(send(asking()).status))")
    assert (done.status, Path("status").read_text()) == (2, "502")
    assert f"the request to {upstream.origin} failed" in done.err


def test_nothing_runs_if_the_output_cannot_be_written(upstream):
    Path("run.jsonl").mkdir()
    assert (record("converse()").status, upstream.requests) == (2, [])
    assert "nowhere cannot be run" in replaygate("record", "--out", "x", "--", "./nowhere").err


def test_a_default_never_outranks_the_users_own_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = []
    routes = certain_routes({"OPENAI_API_BASE": "https://me:pw@gateway.test/a?b=c"}, notes.append)
    assert [route.variable for route in routes] == [
        "OPENAI_API_BASE",
        "ANTHROPIC_BASE_URL",
        "GOOGLE_GEMINI_BASE_URL",
    ]
    assert (routes[0].origin, routes[0].through(9)) == (
        "https://gateway.test",
        "http://me:pw@127.0.0.1:9/a?b=c",
    )
    assert "OPENAI_BASE_URL" in notes[0]
    Path(".env").write_text('# OPENAI_BASE_URL=x\nexport ANTHROPIC_BASE_URL="https://gateway.test"\n')
    with pytest.raises(InputError, match="sets ANTHROPIC_BASE_URL"):
        certain_routes({}, notes.append)
    assert certain_routes({"ANTHROPIC_BASE_URL": ""}, notes.append) == all_routes({})
