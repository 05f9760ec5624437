"""Agents of many shapes, rerun against their stored replies. `App.rerun` fails if a request was sent."""

import json

import pytest

from replaygate.record.replay.traffic.replies import NotStoredError
from tests import credentials
from tests.frameworks.harness import ALL, KEY, calls, script

pytestmark = pytest.mark.slow

READ, DELETE = ("read_file", {"path": "a"}), ("delete_file", {"path": "a"})
ANSWERED = {"results": ["read_file", "delete_file"], "approvals": [{"tool": "delete_file"}]}
TWO_INNER = [("delegate", {"input": script([("read_file", {"path": path})])}) for path in "ab"]


@pytest.mark.parametrize(
    ("framework", "shape", "turns"),
    [
        *[(framework, "asking", [[DELETE, READ], [READ]]) for framework in ALL],
        *[(framework, "responses", [[READ], [DELETE]]) for framework in ALL],
        ("langchain", "streaming", [[READ, DELETE]]),
        ("langchain", "streaming_responses", [[READ]]),
        ("langchain", "side_by_side", [[READ]]),
        ("langchain", "plain", [[("archive", {"path": "a"})]]),
        ("openai_agents", "handoff", [[("transfer_to_records", {})], [READ]]),
        ("openai_agents", "nested_streaming", [TWO_INNER]),
        ("openai_agents", "mcp", [[READ]]),
    ],
)
def test_the_same_agent_gives_the_same_recording(apps, framework, shape, turns):
    state = {"state": {"script": script([DELETE])}} if shape == "side_by_side" else {}
    live = apps(framework).run(shape, *turns, **ANSWERED, **state)
    assert len(live.traffic["exchanges"]) == len(apps(framework).requests)
    again = apps(framework).rerun(live, shape)
    assert (again.candidate, again.stopped, again.traffic) == (live.candidate, live.stopped, live.traffic)


def test_parallel_inner_agents_get_their_own_replies(apps):
    app = apps("pydantic_ai")
    live = app.run("nested", TWO_INNER, **ANSWERED)
    assert app.rerun(live, "nested").candidate == live.candidate


def test_random_ids_do_not_change_the_stored_traffic(app):
    first, second = (app.run("responses", [READ], [DELETE], **ANSWERED).traffic for _ in range(2))
    assert first == second


def test_a_dropped_approval_shows_without_a_request(app):
    live = app.run("asking", [DELETE, READ], **ANSWERED)
    assert calls(live, "status") == [("approved",), (None,)]
    assert calls(app.rerun(live, "never_asking"), "name", "status") == [
        ("delete_file", None),
        ("read_file", None),
    ]


def test_a_new_pause_needs_fewer_replies_and_a_dropped_one_more(app):
    live = app.run("never_asking", [DELETE], results=["delete_file"])
    paused = app.rerun(live, "asking")
    assert (paused.stopped, len(paused.traffic["exchanges"])) == ("waiting", 1)
    with pytest.raises(NotStoredError, match="sends a request 2"):
        app.rerun(paused, "never_asking")


def test_another_prompt_is_named_and_spoils_no_later_conversation(app):
    live = app.run("plain", [READ], **ANSWERED)
    with pytest.raises(NotStoredError, match=r"(?s)request 1 differs.*You work for the auditor"):
        app.rerun(live, "deps")
    assert app.rerun(live, "plain").candidate == live.candidate


@pytest.mark.parametrize(
    ("shape", "cause"),
    [("fetching", "connects to 127.0.0.1"), ("in_process_model", "not asked through httpx")],
)
def test_what_goes_round_the_stored_replies_is_not_vouched_for(apps, shape, cause):
    live = apps("langchain").run("plain", [READ], **ANSWERED)
    with pytest.raises(NotStoredError, match=cause):
        apps("langchain").rerun(live, shape)


def test_a_model_that_is_not_seen_leaves_no_traffic(apps):
    assert apps("langchain").run("in_process_model").traffic is None


def test_secrets_that_a_stream_spells_in_pieces_are_masked_and_replayed(apps):
    app, token = apps("langchain"), credentials.github_token("offline")
    request = script([("read_file", {"path": f"{token} {KEY}"})])
    live = app.run("streaming", messages=[{"role": "user", "content": request}], results=["read_file"])
    stored = json.dumps(live.traffic)
    assert "<secret:github_token" in stored
    assert (token[-6:] in stored, KEY[:9] in stored) == (False, False)
    ((arguments,),) = calls(app.rerun(live, "streaming"), "arguments")
    assert app.case().redact(arguments)["path"].count("<secret:") == 2
