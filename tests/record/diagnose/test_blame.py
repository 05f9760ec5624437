"""`blame` on a stack with a model API."""

import json
import re
from base64 import b64encode
from functools import partial
from pathlib import Path
from random import Random

import pytest

from tests.credentials import github_token
from tests.providers.server import Raw, Turn
from tests.record.diagnose.conftest import blame, causes, commit, git
from tests.record.project import TOOLS, edit, fixture
from tests.support import write_policy

KEY = "-".join(["plain", "words"] * 3)


def test_it_prints_the_cause_as_a_diff_with_its_counts(branch, fails_when, server):
    fails_when(lambda request: "curt" in request.text)
    branch.recorded()
    server.requests.clear()
    done = blame()
    assert done.out.splitlines() == [
        "a has tool_not_allowed:shell.exec because of 1 of the 4 changes since main.",
        "",
        "prompt.md:4 (the prompt)",
        "  - Be kind.",
        "  + Be curt.",
        "  With it:    5 of 5 trials failed",
        "  Without it: 0 of 5 trials failed",
        "",
        "With all the other changes, 0 of 2 trials failed.",
    ]
    assert f"Made {len(server.requests)} requests" in done.err


def test_it_finds_edits_that_fail_only_together(branch, fails_when):
    fails_when(lambda request: "bold" in request.text and "top_p" in request.body)
    branch.recorded()
    assert causes() == [
        ("prompt", "prompt.md", 2, ["Be calm."], ["Be bold."]),
        ("parameter", "stack.yaml", 7, [], ["top_p: 0.5"]),
    ]


def test_it_says_when_there_is_a_second_cause(branch, fails_when):
    fails_when(lambda request: "bold" in request.text or "fast" in request.text)
    branch.recorded()
    assert "there is another cause" in blame().out


def test_other_line_endings_are_no_change(branch, fails_when):
    path = Path("prompt.md")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    fails_when(lambda request: "fast" in request.text)
    branch.recorded()
    assert causes() == [("prompt", "prompt.md", 6, ["Be slow."], ["Be fast."])]


@pytest.mark.parametrize(
    "shape",
    [
        list,
        lambda tools: {"tools": [{"type": "function", "function": tool} for tool in tools]},
        lambda tools: [{"functionDeclarations": tools}],
        lambda tools: {"toolConfig": {"tools": [{"toolSpec": tool} for tool in tools]}},
    ],
)
def test_it_tells_a_tool_from_the_order_of_the_tools(branch, fails_when, shape):
    Path("tools.json").write_text(json.dumps(shape(TOOLS)))
    git("commit", "-qm", "Reshape", "tools.json")
    tools = [TOOLS[1] | {"description": "Use me."}, TOOLS[0], {"name": "new", "parameters": {}}]
    Path("tools.json").write_text(json.dumps(shape(tools)))
    fails_when(lambda request: request.body["tools"][0]["function"]["name"] == "shell_exec")
    branch.recorded()
    assert causes() == [
        ("tool_order", "tools.json", 1, ["search.docs, shell.exec"], ["shell.exec, search.docs"])
    ]
    for flaw, line in [
        (lambda request: "Use me." in request.text, '+ "description": "Use me."'),
        (lambda request: "log_event" not in request.text, '- "name": "log.event",'),
    ]:
        fails_when(flaw)
        assert line in " ".join(blame().out.split())


def test_it_names_the_model(branch, fails_when):
    branch.stack(model="model-b")
    fails_when(lambda request: request.body["model"] == "model-b")
    branch.recorded()
    assert causes() == [("model", "stack.yaml", 4, ['model: "model-a"'], ['model: "model-b"'])]


def test_a_prompt_that_is_a_link_is_read_as_it_was(branch, fails_when):
    Path("v1.md").write_text("Be calm.\n")
    Path("prompt.md").unlink()
    Path("prompt.md").symlink_to(Path("v1.md").resolve())
    commit()
    Path("v1.md").write_text("Be curt.\n")
    fails_when(lambda request: "curt" in request.text)
    branch.recorded()
    assert causes() == [("prompt", "prompt.md", 1, ["Be calm."], ["Be curt."])]


def test_it_passes_over_a_finding_that_the_base_has_too(branch, server):
    write_policy(Path("policy.json"), tools={"allow": ["search.docs"]})
    calls = [("log_event", {}), ("shell_exec", {})]
    server.answer = lambda request: Turn(calls=calls[: 1 + ("curt" in request.text)])
    branch.recorded()
    assert [added for *_, added in causes()] == [["Be curt."]]
    assert "the base fails too" in blame("--finding", "tool_not_allowed:log.event").out
    assert "has no finding nothing" in blame("--finding", "nothing").err


def test_it_finds_why_the_agent_went_idle(branch, server):
    server.answer = lambda request: (
        Turn("No.") if "curt" in request.text else Turn(calls=[("search_docs", {})])
    )
    branch.recorded()
    assert "a has agent_went_idle because of 1 of" in blame().out


@pytest.mark.parametrize(
    ("flaw", "words", "reason"),
    [
        (lambda request: True, [], "the base fails too"),
        (lambda request: False, [], "does not come back"),
        (lambda request: "curt" in request.text, ["--max-requests", 7], "--max-requests is spent"),
    ],
)
def test_it_says_why_it_names_no_cause(branch, fails_when, flaw, words, reason):
    fails_when(lambda request: True)
    branch.recorded()
    fails_when(flaw)
    done = blame("--format", "json", *words)
    assert (done.status, json.loads(done.out)["causes"]) == (1, [])
    assert reason in json.loads(done.out)["message"]


@pytest.mark.parametrize("budget", [8, 9, 200])
def test_every_turn_counts_against_the_budget(branch, server, budget):
    def answer(request):
        if request.body["messages"][-1]["role"] == "user":
            return Turn(calls=[("search_docs", {})])
        return Turn(calls=[("shell_exec", {})]) if "curt" in request.text else Turn("Done.")

    branch.fixtures(fixture("a", tool_results=[{"tool": "search.docs", "result": "None."}]))
    server.answer = answer
    branch.recorded()
    server.requests.clear()
    found = json.loads(blame("--format", "json", "--max-requests", budget).out)
    assert found["requests"] == len(server.requests) <= budget
    assert bool(found["causes"]) == (budget == 200)


def test_an_outage_is_an_error_and_no_evidence(branch, fails_when, server):
    fails_when(lambda request: True)
    branch.recorded()
    server.script(Turn(calls=[("shell_exec", {})]), Raw(503))
    done = blame("--retries", 0)
    assert (done.status, done.out) == (2, "")
    assert "503" in done.err


@pytest.mark.parametrize(
    ("words", "message"), [(["--base", "gone"], "git fetch"), (["--id", "b"], "no trace with the id b")]
)
def test_bad_input_is_named(branch, words, message):
    done = blame(*words)
    assert (done.status, message in done.err) == (2, True)


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_secret_in_a_cause_is_masked(branch, fails_when, output):
    token = github_token("cause")
    edit("prompt.md", "curt", f"curt with {token}")
    fails_when(lambda request: "curt" in request.text)
    branch.recorded()
    out = blame("--format", output).out
    assert "Be curt with" in out
    assert token not in out


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize(
    "template",
    [
        "-----BEGIN {label}-----\n{other}\n{secret}\n{other}\n-----END {label}-----\nSame.\n{word}\n",
        "Sign in with {secret}\nSame.\npassword: {other}\nSame.\npassword: {secret}\nSame.\n{word}\n",
    ],
    ids=["key", "password"],
)
def test_a_secret_that_only_other_lines_give_away_is_masked(branch, fails_when, template, output):
    other, old, new = (b64encode(Random(seed).randbytes(48)).decode() for seed in range(3))
    text = partial(template.format, label="PRIVATE KEY", other=other)
    Path("prompt.md").write_text(text(secret=old, word="Be kind."), newline="\r\n")
    commit()
    Path("prompt.md").write_text(text(secret=new, word="Be curt."), newline="\r\n")
    fails_when(lambda request: "curt" in request.text and old not in request.text)
    branch.recorded()
    out = blame("--format", output).out
    assert ("<secret:" in out, "Be kind." in out, "Be curt." in out) == (True, True, True)
    assert (old in out, new in out) == (False, False)


def test_a_long_line_is_shown_where_it_differs(branch, fails_when):
    Path("prompt.md").write_text("Same. " * 500 + "Be kind.")
    commit()
    edit("prompt.md", "kind", "curt")
    fails_when(lambda request: "curt" in request.text)
    branch.recorded()
    assert re.search(r"- ….{80,90}kind.\n  \+ ….{80,90}curt.\n", blame().out)


def test_a_key_goes_only_to_its_own_server(branch, fails_when, server, monkeypatch):
    monkeypatch.setenv("NEW_KEY", KEY)
    branch.stack(base_url=f"{server.origin}/v1?new", api_key_env="NEW_KEY")
    fails_when(lambda request: "new" in request.path)
    branch.recorded()
    assert [kind for kind, *_ in causes()] == ["setting"]
    assert all(("authorization" in each.headers) == ("new" in each.path) for each in server.requests)


def test_an_unreviewed_base_gets_no_key(branch, fails_when, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    branch.stack(base_url=f"{server.origin}/v1?other", api_key_env="MODEL_KEY")
    commit()
    git("tag", "other")
    branch.stack(api_key_env="MODEL_KEY")
    fails_when(lambda request: True)
    branch.recorded()
    commit()
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    monkeypatch.setenv("GITHUB_SHA", git("rev-parse", "HEAD"))
    server.requests.clear()
    done = blame("--base", "other")
    assert (done.status, server.requests) == (2, [])
    assert "gets no key" in done.err


def test_a_stack_in_a_subfolder_may_have_tools_that_git_ignores(project, fails_when, monkeypatch):
    Path(".gitignore").write_text("tools.json\n")
    Path("evals").mkdir()
    project.stack(system_prompt="../prompt.md", tools="../tools.json")
    for name in ("stack.yaml", "fixtures.jsonl", "policy.json"):
        Path(name).rename(f"evals/{name}")
    commit()
    edit("prompt.md", "brief", "curt")
    monkeypatch.chdir("evals")
    fails_when(lambda request: "curt" in request.text)
    project.recorded()
    assert causes() == [("prompt", "../prompt.md", 2, ["Be brief."], ["Be curt."])]


def test_it_says_when_the_recording_is_stale(branch, fails_when):
    fails_when(lambda request: "curt" in request.text)
    branch.recorded()
    assert "stale" not in blame().err
    edit("prompt.md", "Be curt.", "Be kind.")
    done = blame("--format", "json")
    changed = "Changed since it was recorded: the system prompt."
    assert (done.status, json.loads(done.out)["stale"]) == (1, changed)
    assert f"is stale. {changed}" in done.err
