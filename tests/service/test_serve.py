import asyncio
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import jsonschema
import pytest

from replaygate.service import app, workers
from replaygate.service.decider import Decider
from replaygate.service.judge import MAX_IN_FLIGHT
from tests.credentials import github_token
from tests.service.helpers import SECTIONS, TOKEN, answer, serving
from tests.support import call, replaygate, write_policy

PADDING = {"text": "word " * workers.SMALL_BODY}
posix = pytest.mark.skipif(os.name == "nt", reason="needs signals")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    policy = write_policy(tmp_path_factory.mktemp("serve") / "policy.json", **SECTIONS)
    log = policy.with_name("audit.jsonl")
    with serving(policy, "--log", log, "--max-body", "50000") as running:
        running.policy, running.log = policy, log
        yield running


def fits(service, name, value):
    description = service.request("GET", "/openapi.json", authorization=None)[1]
    schema = description["components"]["schemas"][name]
    jsonschema.validate(value, schema | {"components": description["components"]})
    return set(value) <= set(schema["properties"])


@pytest.mark.parametrize("padding", [{}, PADDING], ids=["small", "large"])
@pytest.mark.parametrize("tool", ["read", "other", "pay", "write"])
def test_the_answer_is_that_of_decide(service, tool, padding):
    proposed = call(tool, padding)
    expected = answer(service.policy, proposed)
    assert service.post(proposed) == service.request("POST", "/", json.dumps(proposed)) == (200, expected)
    assert fits(service, "Call", proposed)
    assert fits(service, "Decision", expected)
    assert all(fits(service, "Finding", finding) for finding in expected["findings"])


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer é", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN])
def test_a_wrong_token(service, given):
    status, body = service.request("POST", "/", "{", given)
    assert (status, fits(service, "Error", body)) == (401, True)


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/", "", 400),
        ("POST", "/", '{"name": "other", "name": "read"}', 400),
        ("POST", "/", json.dumps({"name": "read", "argumnts": PADDING}), 400),
        ("POST", "/", " " * 50_001, 413),
        ("POST", "/", " " * 8_000_000, 413),
        ("POST", "/", [b" " * 30_000] * 2, 413),
        ("GET", "/v1/decide", None, 405),
        ("POST", "/v1/decide/", "{}", 404),
    ],
    ids=lambda each: str(each)[:20],
)
def test_errors_are_json(service, method, path, body, status):
    got, error = service.request(method, path, body)
    assert (got, list(error)) == (status, ["error"])


def test_an_error_repeats_no_secret(service):
    token = github_token("serve")
    status, body = service.post({token: 1})
    assert (status, token in body["error"]) == (400, False)


def test_health_needs_no_token(service):
    status, body = service.request("GET", "/healthz", authorization=None)
    assert (status, fits(service, "Health", body)) == (200, True)


def test_concurrent_requests_are_all_logged(service):
    calls = [call("read", PADDING if number % 4 == 0 else {}, batch=number) for number in range(48)]
    with ThreadPoolExecutor(16) as pool:
        assert {status for status, _ in pool.map(service.post, calls)} == {200}
    rows = map(json.loads, service.log.read_text().splitlines())
    assert sorted(row["metadata"]["batch"] for row in rows if "metadata" in row) == list(range(48))


@posix
def test_a_log_that_another_writer_holds_stalls_only_the_decisions(service):
    import fcntl

    with ThreadPoolExecutor(1) as pool:
        with service.log.open("ab") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            pending = pool.submit(service.post, call("read", {"path": "while-held"}))
            assert {service.request("GET", "/healthz")[0] for _ in range(20)} == {200}
            assert (pending.done(), "while-held" in service.log.read_text()) == (False, False)
        assert pending.result()[0] == 200
    assert service.log.read_text().count("while-held") == 1


@posix
def test_a_reload_that_fails_keeps_the_last_good_policy(policy_with):
    policy = policy_with()
    with serving(policy) as service:

        def state():
            decisions = {service.post(call("other", each))[1]["decision"] for each in ({}, PADDING)}
            return decisions, service.request("GET", "/healthz")[1]["reload_failed"]

        policy.write_text("tools: [")
        service.process.send_signal(signal.SIGHUP)
        service.wait_for("The reload failed")
        assert state() == ({"deny"}, True)
        policy_with(tools={"default": "allow"})
        service.process.send_signal(signal.SIGHUP)
        service.wait_for("Reloaded")
        assert state() == ({"allow"}, False)


@posix
def test_a_stuck_judge_delays_no_rule_and_a_shutdown_waits_for_it(policy, model):
    model.released.clear()
    with serving(policy) as service:
        waiting = [service.connect() for _ in range(MAX_IN_FLIGHT + 4)]
        for connection in waiting:
            connection.request("POST", "/", json.dumps(call("write")), {"Authorization": f"Bearer {TOKEN}"})
        assert all(model.arrived.acquire(timeout=20) for _ in range(MAX_IN_FLIGHT))
        assert service.post(call("other"))[1]["decision"] == "deny"
        assert not model.arrived.acquire(timeout=0.1)
        service.process.terminate()
        model.released.set()
        assert {json.loads(each.getresponse().read())["decision"] for each in waiting} == {"allow"}
        assert (service.process.wait(20), service.process.stderr.read()) == (0, "")


def test_headers_have_a_time_limit_that_spares_a_call_under_way(policy, model):
    script = "from replaygate.service import server; from replaygate.cli.main import main"
    model.released.clear()
    with serving(policy, start=("-c", f"{script}; server.HEADER_SECONDS = 0.5; main()")) as service:
        judged = service.connect()
        judged.request("POST", "/", json.dumps(call("write")), {"Authorization": f"Bearer {TOKEN}"})
        silent, partial, refused, second = idle = [service.connect() for _ in range(4)]
        silent.connect()
        partial.send(b"POST / HTTP/1.1\r\n")
        for connection, length in ((refused, "99"), (second, "0")):
            connection.request("POST", "/", headers={"Content-Length": length})
            assert b"token" in connection.getresponse().read()
            connection.send(b"P")
        for connection in idle:
            with closing(connection):
                assert connection.sock.recv(1) == b""
        model.released.set()
        assert json.loads(judged.getresponse().read())["decision"] == "allow"


def test_what_stops_a_start(policy, tmp_path, monkeypatch):
    def complaint(*options):
        result = replaygate("serve", "--policy", policy, "--port", 0, *options)
        assert result.status == 2
        return result.err

    assert "set REPLAYGATE_TOKEN" in complaint()
    monkeypatch.setenv("REPLAYGATE_TOKEN", " ")
    assert "set REPLAYGATE_TOKEN" in complaint()
    monkeypatch.setenv("REPLAYGATE_TOKEN", TOKEN)
    assert "audit log cannot be written" in complaint("--log", tmp_path)
    assert "cannot be read" in complaint("--policy", tmp_path / "gone.yaml")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in complaint("--port", taken.getsockname()[1])
    monkeypatch.setenv("GATE_LLM_URL", "http://127.0.0.1/")
    assert "GATE_LLM_MODEL" in complaint()


def in_process(policy, scenario, log=None):
    """Runs `scenario(post)` against the application, and gives its result and what went to stderr."""
    messages = []

    async def run():
        service = app.Service(str(policy), TOKEN, messages.append, log=log, max_body=1 << 20)
        transport = httpx.ASGITransport(app.build_app(service))
        async with httpx.AsyncClient(
            transport=transport, headers={"Authorization": f"Bearer {TOKEN}"}
        ) as client:
            return await scenario(lambda **body: client.post("http://service/", **body))

    return asyncio.run(run()), messages


def test_a_body_that_never_ends(policy, monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    monkeypatch.setattr(app, "BODY_SECONDS", 0.01)
    assert in_process(policy, lambda post: post(content=stalled()))[0].status_code == 408


@pytest.mark.parametrize("arguments", [PADDING, {"query": "select 1"}], ids=["large", "sql"])
def test_a_call_that_may_be_slow_waits_apart_and_has_a_time_limit(policy_with, monkeypatch, arguments):
    async def scenario(post):
        slow = asyncio.create_task(post(json=call("read", arguments)))
        await asyncio.sleep(0)
        return (await post(json=call("read"))).status_code, (await slow).status_code

    monkeypatch.setattr(workers, "CHECK_SECONDS", 0)
    assert in_process(policy_with(sql={"arguments": ["query"], "allow": ["select"]}), scenario)[0] == (
        200,
        503,
    )


@pytest.mark.parametrize(("deaths", "status"), [(1, 200), (2, 503)])
def test_a_call_whose_worker_dies_gets_one_more(policy, monkeypatch, deaths, status):
    in_worker, tries = workers.Checker._in_worker, []

    async def dying(*arguments):
        tries.append(arguments)
        if len(tries) <= deaths:
            await workers.anyio.to_process.run_sync(os._exit, 9)
        return await in_worker(*arguments)

    monkeypatch.setattr(workers.Checker, "_in_worker", dying)
    reply, messages = in_process(policy, lambda post: post(json=call("read", PADDING)))
    assert (reply.status_code, len(tries), "bug" in str(messages)) == (status, 2, False)


def test_no_decision_without_its_row(policy, tmp_path):
    log = tmp_path / "audit.jsonl"

    def scenario(post):
        log.unlink()
        log.mkdir()
        return post(json=call("read"))

    reply, messages = in_process(policy, scenario, str(log))
    assert (reply.status_code, list(reply.json()), len(messages)) == (503, ["error"], 1)


def test_a_crash_is_an_error_that_quotes_nothing(policy, monkeypatch):
    monkeypatch.setattr(Decider, "rule", lambda *_: {}["private"])
    reply, messages = in_process(policy, lambda post: post(json=call("read")))
    assert (reply.status_code, "private" in reply.text + messages[0]) == (500, False)
