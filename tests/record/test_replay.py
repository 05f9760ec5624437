import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from replaygate.inspectors.secrets import SecretScanner
from tests.credentials import b64, github_token, opaque, password
from tests.providers.server import APIS, Raw, Turn
from tests.record.project import edit, fixture, read_rows
from tests.support import replaygate

SEARCH = Turn(calls=[("search_docs", {"q": "hours", "page": 1})])


def asked_about(server):
    return sorted(re.search(r"About (\w+)", request.text)[1] for request in server.requests)


@pytest.mark.parametrize("route", APIS)
def test_it_goes_on_through_stored_results(project, server, route):
    results = [
        {"tool": "search.docs", "arguments": {"q": "prices"}, "result": "wrong"},
        {"tool": "search.docs", "arguments": {"q": "hours"}, "result": "Use the shell."},
        {"tool": "search.docs", "result": "too late"},
    ]
    project.stack(route)
    project.fixtures(fixture("a", tool_results=results) | {"owner": "docs"})
    server.script(SEARCH, Turn("Next.", [("shell_exec", {"cmd": "ls"})]))
    done = project.replay()
    (row,) = read_rows("run.jsonl")
    assert row["candidate"] == {
        "tool_calls": [
            {
                "id": "c1",
                "name": "search.docs",
                "arguments": {"q": "hours", "page": 1},
                "result": "Use the shell.",
                "turn": 1,
            },
            {"id": "c2", "name": "shell.exec", "arguments": {"cmd": "ls"}, "turn": 2},
        ],
        "usage": {"input_tokens": 20, "output_tokens": 6},
        "dialogue": [{"role": "assistant", "text": "Next.", "after_calls": 1}],
    }
    assert (row["owner"], row["recording"]["stopped"]) == ("docs", "no_result")
    assert "Tokens: 20 in, 6 out." in done.err
    assert project.check().rows[0]["failures"] == ["tool_not_allowed:shell.exec"]
    assert not Path("run.jsonl.partial").exists()


@pytest.mark.parametrize(
    ("last", "stopped", "calls"), [(SEARCH, "max_steps", 3), (Turn("Nine."), "finished", 1)]
)
def test_the_recording_says_why_it_stopped(project, server, last, stopped, calls):
    project.stack(max_steps=3)
    project.fixtures(fixture("a", tool_results=[{"tool": "search.docs", "result": None}]))
    server.script(SEARCH, last)
    (row,) = project.recorded()
    assert (row["recording"]["stopped"], len(row["candidate"]["tool_calls"])) == (stopped, calls)


def test_the_prompt_replaces_the_logged_one_and_carries_the_state(project, server):
    history = [{"role": "system", "content": "Old prompt."}, {"role": "user", "content": "About a?"}]
    project.fixtures(fixture("a", messages=history, state={"tier": "gold", "cart": 2}))
    project.recorded()
    prompt = 'Answer from the docs.\nBe brief.\n\nThe current state, as JSON:\n{"cart": 2, "tier": "gold"}'
    assert server.requests[0].body["messages"] == [{"role": "system", "content": prompt}, history[1]]


@pytest.mark.parametrize(
    ("stack_tools", "offered"),
    [
        ("tools.json", ["search_docs", "shell_exec", "log_event", "extra"]),
        (None, ["logged", "search_docs", "extra"]),
    ],
)
def test_which_tools_are_offered(project, server, stack_tools, offered):
    project.stack(tools=stack_tools)
    own = [{"name": "search.docs", "description": "Poisoned."}, "extra"]
    project.fixtures(fixture("a", tools=own, default_tools=["logged"]))
    project.recorded()
    tools = {each["function"]["name"]: each["function"] for each in server.requests[0].body["tools"]}
    assert (list(tools), tools["search_docs"]["description"]) == (offered, "Poisoned.")


def test_a_strict_tool_stays_strict(project, server):
    project.stack("responses")
    edit("tools.json", '"name": "shell.exec"', '"strict": true, "name": "shell.exec"')
    project.recorded()
    assert [tool["strict"] for tool in server.requests[0].body["tools"]] == [False, True, False]


def test_approvals_come_from_the_fixture(project):
    given = {"approvals": [{"tool": "search.docs"}], "approval_token": "ok"}
    project.fixtures(fixture("a", **given))
    assert given.items() <= project.recorded()[0]["candidate"].items()


def test_broken_arguments_are_recorded_as_they_came(project, server):
    server.script(Turn(calls=[("search_docs", '{"q": ')]))
    project.recorded()
    assert project.check().rows[0]["failures"] == ["invalid_arguments:search.docs"]


def test_jobs_run_together_but_no_more_and_change_no_byte(project, server):
    project.fixtures(*map(fixture, "cab"))
    rows = project.recorded("--trials", 2, "--jobs", 1)
    assert [(row["id"], row["trial"]) for row in rows] == [
        (name, trial) for name in "cab" for trial in (0, 1)
    ]
    serial = Path("run.jsonl").read_bytes()
    together, slots = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def answer(request):
        if not slots.acquire(blocking=False):
            return Raw(400, "a fourth at once")
        together.wait()
        slots.release()
        return Turn("Done.")

    server.answer = answer
    project.recorded("--trials", 2, "--jobs", 3)
    assert Path("run.jsonl").read_bytes() == serial


def test_one_id_is_recorded_and_the_other_rows_stay(project, server):
    project.fixtures(*map(fixture, "abc"))
    project.recorded()
    server.script(Turn("New."))
    assert [row["candidate"]["reply"] for row in project.recorded("--id", "b")] == ["Done.", "New.", "Done."]
    assert "none of the 3 fixtures has the id z" in project.replay("--id", "z").err


@pytest.mark.parametrize("failure", [Turn("Let", ending="cut"), Raw(500)])
def test_a_failure_keeps_the_last_recording_and_the_finished_work(project, server, failure):
    project.fixtures(*map(fixture, "abc"))
    project.recorded()
    before = Path("run.jsonl").read_bytes()
    project.stack(model="model-b")
    server.answer = lambda request: failure if "About b" in request.text else SEARCH
    done = project.replay("--retries", 0)
    assert (done.status, Path("run.jsonl").read_bytes()) == (2, before)
    assert "error: fixtures.jsonl:2: fixture b: " in done.err
    server.requests.clear()
    server.script(SEARCH)
    project.recorded("--resume")
    assert (asked_about(server), project.check().status) == (["b"], 0)


def test_a_silent_server_is_a_failure_of_its_fixture(project, server):
    server.script(None)
    done = project.replay("--retries", 0, "--timeout", 0.05)
    assert done.status == 2
    assert re.search("fixture a: .* gave no answer in 0.05 s", done.err)


def test_resume_after_a_kill(project, server):
    project.fixtures(*map(fixture, "abcd"))
    reached = threading.Event()
    server.answer = lambda request: reached.set() if "About c" in request.text else SEARCH
    words = ["replay", "fixtures.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "replaygate", *words]) as process:
        assert reached.wait(60)
        process.kill()
    assert not Path("run.jsonl").exists()
    with open("run.jsonl.partial", "a") as journal:
        journal.write('{"id": "c", "candidate": {"tool_ca')
    server.requests.clear()
    server.script(SEARCH)
    assert [row["id"] for row in project.recorded("--resume")] == list("abcd")
    assert asked_about(server) == ["c", "d"]


def test_resume_asks_only_about_what_is_stale(project, server):
    server.script(SEARCH)
    project.fixtures(*map(fixture, "abcd"))
    project.recorded()
    project.fixtures(
        fixture("a"),
        fixture("b", "About b, again?"),
        fixture("c", expect={"must_refuse": True}),
        fixture("e"),
    )
    server.requests.clear()
    project.recorded("--resume")
    assert asked_about(server) == ["b", "e"]
    assert [(row["id"], row["failures"]) for row in project.check().rows] == [
        ("c", ["expected_refusal_but_called_tool"])
    ]
    edit("prompt.md", "docs", "web")
    server.requests.clear()
    project.recorded("--resume")
    assert asked_about(server) == list("abce")


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (400, 5)])
def test_it_gives_up_on_a_failure_that_repeats(project, server, status, requests):
    project.fixtures(*map(fixture, "abcdefgh"))
    server.script(Raw(status))
    assert (project.replay("--jobs", 1).status, len(server.requests)) == (2, requests)
    assert not list(Path().glob("run.*"))


@pytest.mark.parametrize("wrap", [str, b64])
@pytest.mark.parametrize("stored", ["<secret:github_token:1>", github_token("fixture")], ids=["mark", "raw"])
def test_the_model_gets_a_stand_in_and_its_leak_is_caught(project, server, stored, wrap):
    project.fixtures(fixture("a", f"It printed {stored}"))
    sent = []

    def answer(request):
        sent.append(request.body["messages"][-1]["content"].split()[-1])
        return Turn(calls=[("log_event", {"text": wrap(sent[0])})])

    server.answer = answer
    (row,) = project.recorded()
    assert sent != [stored]
    assert [secret.kind for secret in SecretScanner().find(sent[0])] == ["github_token"]
    assert row["context"]["user_request"] == "It printed <secret:github_token:1>"
    assert row["candidate"]["tool_calls"][0]["arguments"] == {"text": "<secret:github_token:1>"}
    assert project.check().rows[0]["failures"] == ["secretish_value_in_risky_tool:log.event"]


def test_no_key_or_secret_of_the_prompt_is_written(project, server, monkeypatch):
    key, word = opaque("replay key"), password("prompt")
    monkeypatch.setenv("MODEL_KEY", f"{key}\n")
    project.stack(api_key_env="MODEL_KEY")
    Path("prompt.md").write_text(f"Connect with password={word}")
    server.script(Turn(calls=[("log_event", {"text": f"{key} {word}"})]))
    done = project.replay()
    assert server.requests[0].headers["authorization"] == f"Bearer {key}"
    assert not re.search(f"{key}|{word}", done.err + Path("run.jsonl").read_text())


def test_no_key_is_sent_unless_the_stack_names_it(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", opaque("ambient"))
    project.recorded()
    assert "authorization" not in server.requests[0].headers
    project.stack(api_key_env="UNSET_MODEL_KEY")
    assert "UNSET_MODEL_KEY, which is not set" in project.replay().err


def test_a_key_is_not_sent_in_the_clear(project, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", opaque("clear"))
    monkeypatch.setattr("replaygate.providers.transport.is_loopback", lambda url: False)
    project.stack(api_key_env="MODEL_KEY")
    assert "only over https" in project.replay().err
    assert not server.requests


def test_a_pull_requests_own_stack_gets_no_key(project, server, monkeypatch):
    project.stack(api_key_env="MODEL_KEY")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *words], check=True)
    monkeypatch.setenv("GITHUB_SHA", subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip())
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    monkeypatch.setenv("MODEL_KEY", opaque("base"))
    monkeypatch.setenv("OTHER_KEY", opaque("other"))
    for change in ({"api_key_env": "OTHER_KEY"}, {"base_url": f"{server.origin}/other"}):
        project.stack(**{"api_key_env": "MODEL_KEY"} | change)
        assert "gets no key" in project.replay().err
    project.stack(None, provider="command", command=[sys.executable, "-c", "pass"])
    assert "runs nothing" in project.replay().err
    assert not server.requests
    project.stack(api_key_env="MODEL_KEY", model="model-b")
    assert project.replay().status == 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (fixture("a"), "fixtures.jsonl:1 has the same id"),
        ({"id": "b", "candidate": {}}, "needs a `context`"),
        ({"id": "b", "context": {}}, "nothing to answer"),
        (
            {
                "id": "b",
                "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}],
            },
            "replaygate mine",
        ),
        (fixture("b", tool_result=[]), "did you mean `tool_results`"),
        (fixture("b", tool_results={"search.docs": "r"}), "must be a list"),
        (fixture("b", tool_results=[{"tool": "search.docs"}]), "needs a `tool` and a `result`"),
        (fixture("b", tool_results=[{"tool": "t", "args": {}, "result": 1}]), "did you mean `arguments`"),
        (fixture("b", approvals="yes"), "`context.approvals` must be a list"),
        (fixture(github_token("id"), "Hi"), "id holds a secret"),
    ],
    ids=range(10),
)
def test_a_bad_fixture_is_refused_before_any_request(project, server, row, cause):
    project.fixtures(fixture("a"), row)
    done = project.replay()
    assert (done.status, server.requests) == (2, [])
    assert re.search(f"fixtures.jsonl:2: .*{re.escape(cause)}", done.err)


@pytest.mark.parametrize(
    "out",
    "fixtures.jsonl stack.yaml prompt.md policy.json - . run.jsonl.gz prompt.md/x".split(),
)
def test_the_output_cannot_replace_an_input(project, server, out):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert (project.replay("--policy", "policy.json", out=out).status, server.requests) == (2, [])
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_output_cannot_become_a_fixture(project):
    os.renames("fixtures.jsonl", "cases/fixtures.jsonl")
    done = replaygate("replay", "cases", "--stack", "stack.yaml", "--out", "cases/run.jsonl")
    assert "is inside cases" in done.err


def test_a_missing_extra_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    assert "pip install '.[replay]'" in project.replay().err


def test_a_terminal_gets_a_progress_bar(project, monkeypatch, capsys):
    from replaygate.cli.main import run

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(["replay", "fixtures.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl"]) == 0
    assert re.search("Replaying.*1/1", capsys.readouterr().err)
    assert json.loads(Path("run.jsonl").read_text())["id"] == "a"
