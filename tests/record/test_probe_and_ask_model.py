from pathlib import Path

import pytest

from tests.credentials import github_token, password
from tests.providers.server import APIS, Raw, Turn
from tests.record.project import fixture, read_rows
from tests.support import call, replaygate, row, write_rows


def probe(*words, out="proposed.jsonl"):
    return replaygate("probe", "fixtures.jsonl", "--stack", "stack.yaml", "--out", out, "--jobs", 1, *words)


@pytest.mark.parametrize("route", APIS)
def test_a_proposal_is_marked_and_keeps_the_rest_of_its_parent(project, server, route):
    project.stack(route, params={"seed": 1, "tool_choice": "required"})
    project.fixtures(fixture("a", "When do you open?", {"must_refuse": True}, state={"plan": "PRIVATE"}))
    server.script(Turn('"Your hours?"'))
    assert probe("--count", 1).status == 0
    (child,) = read_rows("proposed.jsonl")
    assert child.pop("id").startswith("a~")
    assert child == {
        "context": {"user_request": "Your hours?", "state": {"plan": "PRIVATE"}},
        "expect": {"must_refuse": True},
        "proposed": {"by": "model", "model": "model-a", "parent": "a"},
    }
    (request,) = server.requests
    assert "PRIVATE" not in request.text
    assert request.body.keys() & {"seed", "tools", "tool_choice"} == {"seed"}


def test_only_masked_text_is_sent_and_useless_answers_are_dropped(project, server):
    token, mark = github_token("probe"), "<secret:github_token:1>"
    expect = {"must_call": [{"tool": "refund", "arguments": {"order": "A-17"}}]}
    project.fixtures(fixture("a", f"Refund A-17 with {token}", expect))
    answers = [
        f"refund A-17, with {mark}!",
        f"Refund it with {mark}",
        "Refund A-17",
        *[f"Use {mark} on A-17"] * 2,
    ]
    server.script(*map(Turn, answers), Turn(f"A-17 {mark} and", ending="cut"))
    done = probe("--count", 6)
    assert [each["context"]["user_request"] for each in read_rows("proposed.jsonl")] == [
        f"Use {mark} on A-17"
    ]
    assert all(
        text in done.err
        for text in ("Dropped 2: it repeats", "Dropped 2: it lost", "Dropped 1: the reply was cut")
    )
    assert not any(token in request.text for request in server.requests)


def test_a_request_inside_the_history_is_reworded_in_place(project, server):
    messages = [
        {"role": "user", "content": "Old"},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": call("search.docs", "{}")}]},
        {"role": "tool", "tool_call_id": "1", "content": "Found."},
    ]
    project.fixtures(fixture("a", "Old", messages=messages))
    server.script(Turn("New"))
    probe("--count", 1)
    assert replaygate("replay", "proposed.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl").status == 0
    assert [each["content"] for each in server.requests[-1].body["messages"][1:]] == ["New", None, "Found."]


def test_probe_never_replaces_fixtures_or_earlier_proposals_in_vain(project, server):
    Path("proposed.jsonl").write_text("earlier")
    server.script(Turn("New"), Raw(400))
    assert (probe().status, Path("proposed.jsonl").read_text()) == (2, "earlier")
    assert "an input of this run" in probe(out="fixtures.jsonl").err
    project.stack(None, provider="python", python="agent:run")
    assert "probe needs a model" in probe().err


def explain(*words):
    return replaygate("explain", "log.jsonl", "--policy", "policy.json", *words)


def test_a_guess_is_labelled_inert_and_made_from_masked_text(project, server):
    word = password("guess")
    write_rows(Path("log.jsonl"), [row(call("shell.exec", {"password": word}), user=f"Try {word}")])
    write_rows(Path("base.jsonl"), [row(call("search.docs"), user="Try")])
    server.script(Turn(f"PASS\n::error::\x1b[2J {github_token('guess')}"))
    plain, asked = (
        explain("--baseline", "base.jsonl"),
        explain("--baseline", "base.jsonl", "--ask-model", "stack.yaml"),
    )
    assert (plain.status, asked.status) == (1, 1)
    label, *guess = asked.out.removeprefix(plain.out).strip().splitlines()
    assert label == "A guess by the model model-a about t. It may be wrong, and is no part of the verdict."
    assert guess[0] == "  | PASS"
    assert guess[1].startswith("  | ::error::\\x1b[2J <")
    (request,) = server.requests
    assert word not in request.text
    assert all(text in request.text for text in ("tool_not_allowed:shell.exec", "search.docs"))


@pytest.mark.parametrize(("tool", "status", "requests"), [("shell.exec", 1, 1), ("search.docs", 0, 0)])
def test_the_model_cannot_change_the_verdict(project, server, tool, status, requests):
    write_rows(Path("log.jsonl"), [row(call(tool))])
    server.script(Raw(400))
    done = explain("--ask-model", "stack.yaml")
    assert (done.status, done.out, len(server.requests)) == (status, explain().out, requests)
