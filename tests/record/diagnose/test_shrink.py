import json
from pathlib import Path

import pytest

from tests.record.project import fixture, read_rows
from tests.support import replaygate

CHAT = [{"role": ("user", "assistant")[n % 2], "content": f"Small talk {n}."} for n in range(8)]
FILLER = " ".join(f"Sentence {n} says nothing." for n in range(20))


def exchange(name, result):
    call = {"id": name, "type": "function", "function": {"name": "search.docs", "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": result},
    ]


def shrink(*words):
    return replaygate(
        "shrink", "run.jsonl", "--id", "a", "--policy", "policy.json", "--out", "small.jsonl", *words
    )


@pytest.fixture
def shrunk(project, fails_when):
    def context_of(row):
        fails_when(lambda request: "hurry" in request.text)
        project.fixtures(row)
        project.recorded()
        done = shrink()
        assert done.status == 0, done.err
        Path("small.jsonl").replace("fixtures.jsonl")
        project.recorded()
        assert project.check().rows[0]["failures"] == ["tool_not_allowed:shell.exec"]
        (small,) = read_rows("fixtures.jsonl")
        assert small | {"context": None} == row | {"context": None}
        return small["context"]

    return context_of


def test_a_call_stays_with_its_result_and_json_stays_json(shrunk):
    result = json.dumps({"about": FILLER, "note": "hurry", "more": 1})
    messages = [*CHAT[:3], *exchange("x", "Nothing."), *exchange("y", result), *CHAT[3:]]
    context = shrunk(fixture("a", "Help.", {"forbidden_tools": ["other"]}, messages=messages))
    asked, answered = context["messages"]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"]
    assert (json.loads(answered["content"]), context["user_request"]) == ({"note": "hurry"}, "Help.")


def test_a_long_text_keeps_only_the_sentence_that_matters(shrunk):
    context = shrunk(fixture("a", f"{FILLER} I am in a hurry. {FILLER}", messages=CHAT))
    assert context == {"user_request": "I am in a hurry."}


def test_a_conversation_may_end_with_a_result(shrunk):
    row = {"id": "a", "context": {"messages": [*CHAT[:5], *exchange("x", f"{FILLER}\nhurry\n{FILLER}")]}}
    assert shrunk(row)["messages"][-1]["content"] == "hurry"


@pytest.mark.parametrize(
    ("comes_back", "words", "status", "message"),
    [
        (False, [], 1, "does not come back"),
        (True, ["--max-requests", 3], 1, "--max-requests is spent"),
        (True, ["--out", "fixtures.jsonl"], 2, "an input of this run"),
    ],
)
def test_it_says_why_it_writes_nothing(project, fails_when, comes_back, words, status, message):
    fails_when(lambda request: True)
    project.fixtures(fixture("a", messages=CHAT))
    project.recorded()
    fails_when(lambda request: comes_back)
    done = shrink(*words)
    assert (done.status, message in done.err, Path("small.jsonl").exists()) == (status, True, False)
