import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from replaygate.stack.fingerprint import fingerprint, watched_files
from replaygate.stack.fixtures import read_fixtures
from replaygate.stack.loading import read_stack
from tests.providers.server import Turn
from tests.record.project import edit, fixture, read_rows
from tests.support import call, replaygate, row, write_rows

SETTINGS = {"watch": ["retrieval/**", "parser.py"], "params": {"seed": 1, "top_p": 0.5}}


@pytest.fixture
def recorded(project, server):
    server.script(Turn(calls=[("search_docs", {})]))
    Path("retrieval/deep").mkdir(parents=True)
    Path("retrieval/deep/index.txt").write_text("one\ntwo\n")
    Path("parser.py").write_text("STRICT = True\n")
    project.stack(**SETTINGS)
    project.fixtures(fixture("a", state={"x": 1, "y": 2}), fixture("b"))
    project.recorded()
    return project


def stale(done):
    return {
        each["id"]: each["findings"][-1]["message"] for each in done.rows if "stale_trace" in each["failures"]
    }


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: edit("stack.yaml", "model-a", "model-b"), "the model, from model-a to model-b"),
        (lambda: edit("stack.yaml", "/v1", "/v2"), "the route (provider, base_url, api, command or python)"),
        (lambda: edit("stack.yaml", "format: 1", "format: 1\napi: responses"), "the route"),
        (lambda: edit("stack.yaml", '"seed": 1', '"seed": 2'), "params"),
        (lambda: edit("stack.yaml", "format: 1", "format: 1\nmax_steps: 2"), "max_steps"),
        (lambda: edit("stack.yaml", ', "parser.py"', ""), "the watched parser.py"),
        (lambda: edit("prompt.md", "docs", "web"), "the system prompt"),
        (lambda: edit("tools.json", "log.event", "log.line"), "the tools"),
        (lambda: edit("retrieval/deep/index.txt", "one", "1"), "the watched retrieval/**"),
        (lambda: Path("retrieval/new").touch(), "the watched retrieval/**"),
        (lambda: os.rename("retrieval/deep", "retrieval/moved"), "the watched retrieval/**"),
        (lambda: os.unlink("parser.py"), "the watched parser.py"),
        (lambda: edit("fixtures.jsonl", "About a", "On a"), "the fixture's context"),
        (
            lambda: edit("fixtures.jsonl", '"a",', '"a", "expect": {"must_call": ["t"]},'),
            "the fixture's expect",
        ),
    ],
)
def test_the_finding_names_the_one_thing_that_changed(recorded, change, named):
    change()
    done = recorded.check()
    assert done.status == 1
    assert stale(done)["a"].startswith(f"Changed since it was recorded: {named}")
    assert ";" not in stale(done)["a"]
    assert ("b" in stale(done)) == ("fixture" not in named)


def test_spelling_and_location_change_nothing(recorded, tmp_path_factory, monkeypatch):
    edit("stack.yaml", '{"seed": 1, "top_p": 0.5}', "{top_p: 0.50, seed: 1}  # tuned")
    edit("stack.yaml", '/v1"', '/v1/"\napi: chat\nmax_steps: 10\napi_key_env: NOT_SET')
    edit("stack.yaml", '"retrieval/**", "parser.py"', "parser.py, retrieval/**")
    Path("stack.yaml").write_text("\n".join(reversed(Path("stack.yaml").read_text().splitlines())))
    Path("tools.json").write_text(
        json.dumps([dict(reversed(each.items())) for each in json.loads(Path("tools.json").read_text())])
    )
    recorded.fixtures(
        fixture("b", messages=None) | {"note": "reviewed"}, fixture("a", state={"y": 2, "x": 1})
    )
    for path in [path for path in Path().rglob("*") if path.is_file()]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    Path("retrieval/__pycache__").mkdir()
    Path("retrieval/__pycache__/x.pyc").touch()
    Path("retrieval/.DS_Store").touch()
    moved = shutil.move(os.getcwd(), tmp_path_factory.mktemp("moved"))
    monkeypatch.chdir(os.path.dirname(moved))
    done = replaygate("check", f"{moved}/run.jsonl", "--policy", f"{moved}/policy.json")
    assert done.status == 0, done.out + done.err


def test_the_remedy_is_the_command_that_mends_it(recorded):
    assert recorded.replay("--trials", 2, out="my runs/new.jsonl").status == 0
    edit("prompt.md", "docs", "web")
    report = replaygate("check", "my runs", "--policy", "policy.json").out
    command = (
        "replaygate replay fixtures.jsonl --stack stack.yaml --out 'my runs/new.jsonl' --trials 2 --resume"
    )
    assert command in report
    assert replaygate(*shlex.split(command)[1:]).status == 0
    assert recorded.check(path="my runs").status == 0


def test_added_and_removed_fixtures(recorded):
    recorded.fixtures(fixture("b"), fixture("new"))
    done = recorded.check()
    assert stale(done) == {
        "a": "Its fixture is no longer in fixtures.jsonl.",
        "new": "The fixture has no recording in run.jsonl.",
    }
    assert done.rows[1]["source"] == "fixtures.jsonl:2"
    assert recorded.check("--id", "b").status == 0
    assert replaygate("explain", "run.jsonl", "--id", "b", "--policy", "policy.json").status == 0


def test_the_rerun_command_of_an_unrecorded_fixture_shows_it(recorded):
    recorded.fixtures(*read_rows("fixtures.jsonl"), fixture("new"))
    rerun = replaygate("check", "run.jsonl", "--policy", "policy.json").out.splitlines()[-1]
    assert "--id new" in rerun
    done = replaygate(*shlex.split(rerun)[1:], "--format", "jsonl")
    assert (done.status, stale(done)) == (1, {"new": "The fixture has no recording in run.jsonl."})
    assert recorded.check("--id", "neither").status == 2
    assert recorded.check("--id", "new", "--no-stack").status == 2


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["node", "agent.js", "log.txt"], "agent.js"),
        (["python", "-m", "bot.main"], "bot/main.py"),
        (["python", "-m", "bot"], "bot/__main__.py"),
    ],
)
def test_a_commands_own_code_is_watched(project, command, code):
    os.mkdir("bot")
    for name in (code, "log.txt"):
        Path(name).touch()
    project.stack(None, provider="command", command=command)
    assert watched_files(read_stack("stack.yaml")) == {code: [code]}


def test_a_deleted_trial_is_noticed_but_a_split_recording_is_whole(recorded):
    rows = recorded.recorded("--trials", 2)
    write_rows(Path("run.jsonl"), rows[:3])
    write_rows(Path("rest.jsonl"), rows[3:])
    assert stale(recorded.check()) == {"b": "The run lacks 1 of the 2 trials recorded for this fixture."}
    assert recorded.check("rest.jsonl").status == 0


def test_a_fixture_without_an_id_may_move(recorded):
    rows = [{"context": {"user_request": text}} for text in ("One", "Two")]
    recorded.fixtures(*rows)
    recorded.recorded()
    recorded.fixtures(*reversed(rows))
    assert recorded.check().status == 0


@pytest.mark.parametrize("name", ["stack.yaml", "fixtures.jsonl", "prompt.md"])
def test_a_file_that_is_gone_is_one_error(recorded, name):
    os.unlink(name)
    done = recorded.check()
    assert (done.status, done.summary["errors"]) == (2, 1)
    assert f"{name}: cannot be read" in done.err
    skipped = replaygate("check", "run.jsonl", "--policy", "policy.json", "--no-stack")
    assert (skipped.status, "--no-stack" in skipped.out) == (0, True)


def test_under_stack_every_trace_must_be_a_recording_of_it(recorded):
    write_rows(Path("log.jsonl"), [row(call("search.docs")) | {"recording": {"audio": "call.wav"}}])
    assert recorded.check(path="log.jsonl").status == 0
    assert "no fingerprint" in stale(recorded.check("--stack", "stack.yaml", path="log.jsonl"))["t"]
    assert recorded.check("--stack", "gone.yaml", path="log.jsonl").status == 2
    os.rename("stack.yaml", "next.yaml")
    assert recorded.check("--stack", "next.yaml").status == 0
    edit("next.yaml", "model-a", "model-b")
    assert list(stale(recorded.check("--stack", "next.yaml"))) == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 99', "knows no other"),
        ('"trials": 1', '"trials": "x"', "damaged"),
        ('"stack_fingerprint"', '"x"', "damaged"),
    ],
)
def test_an_unreadable_recording_never_passes(recorded, old, new, cause):
    edit("run.jsonl", old, new)
    done = recorded.check()
    assert (done.status, cause in done.err) == (2, True)


def test_a_baseline_is_exempt_and_excuses_nothing(recorded):
    shutil.copy("run.jsonl", "base.jsonl")
    edit("stack.yaml", "model-a", "model-b")
    assert list(stale(recorded.check("--baseline", "base.jsonl"))) == ["a", "b"]
    recorded.recorded()
    assert recorded.check("--baseline", "base.jsonl").status == 0


def test_check_loads_nothing_that_could_ask_a_model(recorded):
    code = (
        "import sys; from replaygate.cli.main import run\n"
        "assert run(['check', 'run.jsonl', '--policy', 'policy.json']) == 0\n"
        "assert 'replaygate.stack' in sys.modules\n"
        "assert not {'httpx', 'asyncio', 'replaygate.providers', 'replaygate.record'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_digests_of_format_1_never_change(recorded):
    recorded.stack(None, provider="command", command=["agent"], **SETTINGS)
    assert fingerprint(read_stack("stack.yaml")) | read_fixtures(["fixtures.jsonl"])[0].fingerprint == {
        "model": "a36cd1c134b3ea75",
        "route": "0b5dd2b692379ffb",
        "params": "dee20526a45d49ad",
        "max_steps": "4a44dc15364204a8",
        "system_prompt": "b124917534d39b99",
        "tools": "01b4715fd0b023f1",
        "watch:parser.py": "de2d4bcd955a264f",
        "watch:retrieval/**": "585c7c405a09c180",
        "context": "0a51e8dbc0fb7a1e",
        "expect": "44136fa355b3678a",
    }
