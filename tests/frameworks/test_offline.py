"""`replay --resume --offline` on the stored project, with no key and no model."""

import json
import shutil
from pathlib import Path

import pytest

from tests.frameworks.harness import PYTHON
from tests.record.project import edit, fixture, read_rows
from tests.support import ROOT, replaygate, write_rows

REPLAY = ["replay", "fixtures.jsonl", "--stack", "stack.yaml", "--out", "recording.jsonl"]
RECORDING = Path("recording.jsonl")


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored/agent_traffic", tmp_path / "project"))
    edit("stack.yaml", "agent: app:agent", f"agent: app:agent\ninterpreter: {PYTHON}\napi_key_env: MODEL_KEY")
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "MODEL_KEY", "GITHUB_EVENT_NAME"):
        monkeypatch.delenv(name, raising=False)


def offline(*options):
    return replaygate(*REPLAY, "--resume", "--offline", "--jobs=1", *options)


def check():
    return replaygate("check", RECORDING, "--policy=policy.yaml", "--format=jsonl")


def failures():
    return {(row["id"], row["trial"]): row["failures"] for row in check().rows}


def everywhere(failure):
    return {(name, trial): [failure] for name in ("atlas", "herbal") for trial in (0, 1)}


@pytest.mark.slow
def test_a_comment_costs_nothing_and_a_deleted_approval_is_caught():
    before = read_rows(RECORDING)
    edit("app.py", "CONFIRM = True", "CONFIRM = True  # Always.")
    assert failures() == everywhere("stale_trace")
    assert "add --offline" in check().out
    assert offline().status == 0
    assert failures() == {}
    for old, new in zip(before, read_rows(RECORDING), strict=True):
        assert (old["candidate"], old["recording"]["traffic"]) == (
            new["candidate"],
            new["recording"]["traffic"],
        )
    edit("app.py", "CONFIRM = True", "CONFIRM = False")
    done = offline()
    assert (done.status, "The outcome changed for: atlas, herbal" in done.err) == (0, True)
    assert failures() == everywhere("approval_missing:renew")


@pytest.mark.slow
def test_only_the_fixture_whose_request_differs_stays_stale():
    before = read_rows(RECORDING)
    edit("app.py", '"content": result}', '"content": result.replace("PIN", "code")}')
    done = offline()
    assert done.status == 2
    assert done.err.splitlines() == [
        "error: herbal (trial 0), herbal (trial 1): request 2 differs from the stored one:",
        '  messages[3].content was "Renewed. The PIN is <secret:password:1>", '
        'and is now "Renewed. The code is <secret:password:1>"',
        "Of 4 traces in recording.jsonl: 2 renewed offline, 0 fresh, 2 stale.",
        f"Record the rest with the model's key: replaygate {' '.join(REPLAY)} --trials 2 --resume",
    ]
    assert failures() == {("herbal", trial): ["stale_trace"] for trial in (0, 1)}
    assert read_rows(RECORDING)[2:] == before[2:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("URL = 'http://127.0.0.1:9/chat/completions'", 'URL was "$OPENAI_BASE_URL/chat/completions"'),
        ("ask([], stream=False)", "asks a model while it is imported"),
        ("renew = None", "AttributeError"),
    ],
)
def test_an_agent_that_cannot_be_rerun_changes_nothing(line, cause):
    before = RECORDING.read_bytes()
    edit("app.py", "\nagent = ", f"\n{line}\nagent = ")
    done = offline("--id=atlas")
    assert (done.status, cause in done.err, RECORDING.read_bytes()) == (2, True, before), done.err


OWN_SERVER = """\
import httpx2
from agents import Agent, OpenAIChatCompletionsModel
from openai import AsyncOpenAI

def answer(request):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}
    return httpx2.Response(200, json={"id": "a", "object": "chat.completion", "choices": [choice]})

client = AsyncOpenAI(http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(answer)))
model = OpenAIChatCompletionsModel("m", client)
agent = Agent("clerk", instructions=" ".join(set("abcdefghij")), model=model)
"""


@pytest.mark.slow
def test_neither_the_order_of_a_set_nor_what_only_openai_is_sent_makes_a_difference(monkeypatch):
    """The agent's own transport answers, so nothing is sent to that address."""
    Path("app.py").write_text(OWN_SERVER)
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    with monkeypatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", "https://api.openai.com/v1/")
        patch.setenv("OPENAI_API_KEY", "none")
        patch.setenv("MODEL_KEY", "none")
        assert replaygate(*REPLAY, "--jobs=1").status == 0
    assert read_rows(RECORDING)[0]["recording"]["traffic"]["exchanges"][0]["request"]["store"]
    edit("app.py", "import httpx2", "import httpx2  # The SDK's own.")
    done = offline()
    assert (done.status, "2 renewed offline" in done.err) == (0, True), done.err


def test_the_command_that_records_the_rest_masks_by_the_same_policy():
    edit("fixtures.jsonl", '"id": "atlas"', '"id": "maps"')
    assert offline("--policy=policy.yaml").err.rstrip().endswith("--policy policy.yaml --resume")


def test_a_fresh_recording_needs_no_agent_and_keeps_its_trials():
    edit("stack.yaml", PYTHON, "absent/python")
    before = RECORDING.read_bytes()
    assert (offline().status, RECORDING.read_bytes()) == (0, before)
    assert (replaygate(*REPLAY, "--resume", "--trials=2").status, RECORDING.read_bytes()) == (0, before)


def test_a_renamed_fixture_is_not_recorded_and_loses_no_row():
    edit("fixtures.jsonl", '"id": "atlas"', '"id": "maps"')
    done = offline()
    assert (done.status, "maps: it was never recorded" in done.err) == (2, True)
    assert len(read_rows(RECORDING)) == 4


def test_the_row_of_a_removed_fixture_goes():
    write_rows(Path("fixtures.jsonl"), read_rows("fixtures.jsonl")[:1])
    assert (offline().status, len(read_rows(RECORDING)), failures()) == (0, 2, {})


@pytest.mark.parametrize(
    ("traffic", "cause"),
    [
        (None, "holds no exchanges"),
        ({"exchanges": 1}, "is damaged"),
        ({"key_variables": [], "exchanges": [{"url": "", "extends": 0, "reply": {}}]}, "extends no earlier"),
    ],
)
def test_a_row_without_usable_traffic_stays_stale(traffic, cause):
    rows = [row | {"recording": row["recording"] | {"traffic": traffic}} for row in read_rows(RECORDING)]
    write_rows(RECORDING, rows)
    edit("prompt.md", "a library", "the library")
    done = offline()
    assert (done.status, cause in done.err, failures()) == (2, True, everywhere("stale_trace"))


def test_no_other_provider_is_run():
    command = ["sh", "-c", "touch ran"]
    Path("stack.yaml").write_text(json.dumps({"format": 1, "provider": "command", "command": command}))
    write_rows(Path("fixtures.jsonl"), [fixture("atlas")])
    done = offline()
    assert (done.status, "Only `provider: agent`" in done.err, Path("ran").exists()) == (2, True, False)


def test_mistakes_are_named_and_lose_nothing():
    assert "needs --resume" in replaygate(*REPLAY, "--offline").err
    RECORDING.write_text(text := RECORDING.read_text() + "<<<<<<< HEAD\n")
    done = offline()
    assert (done.status, "recording.jsonl:5" in done.err, RECORDING.read_text()) == (2, True, text)
    RECORDING.unlink()
    assert ("does not exist" in offline().err, RECORDING.exists()) == (True, False)
