"""Staleness with `provider: agent`. The agent here is scripted: it says which files it read."""

import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from replaygate.record.replay.agents import AGENTS
from replaygate.record.replay.agents.base import AgentResult
from tests.record.project import edit, fixture
from tests.support import call, replaygate, write_policy


class Reader:
    tokens = None

    def __init__(self):
        self.reads, self.runs, self.meanwhile = ["app.py", "prompt.md"], [], lambda: None

    async def run(self, case):
        self.runs.append(case.fixture.id)
        self.meanwhile()
        paths = [str(Path(name).absolute()) for name in (*self.reads, *case.context.get("state", {}))]
        return AgentResult({"tool_calls": [call("refund", {})]}, files=paths)


def write(*names, text="one\n"):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


def files(row):
    return {part[5:] for part in row["recording"]["stack_fingerprint"] if part.startswith("file:")}


def messages(run):
    return {row["id"]: row["findings"][-1]["message"] for row in run.rows}


@pytest.fixture
def agent(project, monkeypatch):
    reader = Reader()
    monkeypatch.setitem(AGENTS, "agent", lambda *_: nullcontext(reader))
    write("stack.yaml", text="format: 1\nprovider: agent\nagent: app:agent\n")
    write("app.py", "README.md", "uv.lock")
    return reader


@pytest.mark.parametrize("name", ["app.py", "prompt.md", "uv.lock"])
@pytest.mark.parametrize("change", [write, lambda name, text: Path(name).unlink()], ids=["edit", "remove"])
def test_check_names_the_file_that_changed(project, agent, name, change):
    project.recorded()
    write("README.md", text="two")
    assert project.check().status == 0
    change(name, text="two")
    assert messages(project.check()) == {"a": f"Changed since it was recorded: the file {name}."}


def test_a_new_lock_file_makes_the_recording_stale(project, agent):
    project.recorded()
    write("poetry.lock")
    assert messages(project.check()) == {"a": "Changed since it was recorded: which lock files are in ./."}


@pytest.mark.parametrize("in_git", [True, False])
def test_only_the_projects_own_files_count(project, agent, in_git):
    write(".gitignore", text=".env\ncache/\n*.log\n")
    others = [".env", "cache/a/b.json", "src/new/x.log", "env/pyvenv.cfg", "env/bin/tool.py"]
    others += ["lib/site-packages/a.py", "__pycache__/app.pyc", "app.egg-info/PKG-INFO"]
    write(*others, "src/new/café.py")
    if in_git:
        git("init")
    project.recorded()
    agent.reads += [*others, "src/new/café.py", __file__, "src", "never-there.txt"]
    agent.reads += ["fixtures.jsonl", "run.jsonl", "run.jsonl.partial", "stack.yaml"]
    assert files(project.recorded()[0]) == {"app.py", "prompt.md", "uv.lock", "src/new/café.py"}


def test_a_tracked_file_counts_whatever_the_ignore_patterns_say(project, agent):
    write(".gitignore", text="*.md\n")
    git("init")
    assert "prompt.md" not in files(project.recorded()[0])
    git("add", "--force", "prompt.md")
    assert "prompt.md" in files(project.recorded()[0])


@pytest.mark.parametrize(
    ("ignored", "expected"), [("", {"app.py", "../prompt.md", "../uv.lock"}), ("gate/", {"app.py"})]
)
def test_the_project_is_the_checkout_unless_that_ignores_it(project, agent, ignored, expected):
    write(".gitignore", text=ignored)
    write("gate/app.py")
    git("init")
    shutil.move("stack.yaml", "gate")
    agent.reads = ["gate/app.py", "prompt.md"]
    assert files(project.recorded("--stack", "gate/stack.yaml")[0]) == expected


def test_it_works_where_git_is_not_installed(project, agent, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert files(project.recorded()[0]) == {"app.py", "prompt.md", "uv.lock"}


def test_another_checkout_is_fresh_and_records_the_same(project, agent, tmp_path_factory, monkeypatch):
    rows = project.recorded()
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("other") / "checkout"))
    Path("app.py").write_bytes(b"one\r\n")
    edit("stack.yaml", "format: 1", "format: 1\ninterpreter: elsewhere/python")
    assert project.check().status == 0
    assert project.recorded() == rows


def test_resume_and_id_go_by_the_files_of_each_row(project, agent):
    write("extra.md")
    project.fixtures(fixture("a", state={"extra.md": 1}), fixture("b"))
    assert ["extra.md" in files(row) for row in project.recorded()] == [True, True]
    project.recorded("--id", "b")
    agent.runs.clear()
    rows = project.recorded("--resume")
    assert (["extra.md" in files(row) for row in rows], agent.runs) == ([True, False], [])
    write("extra.md", text="two")
    assert list(messages(project.check())) == ["a"]
    project.recorded("--resume")
    assert (agent.runs, project.check().status) == (["a"], 0)


def test_a_file_that_is_edited_during_the_run_is_not_taken_for_fresh(project, agent):
    agent.meanwhile = lambda: subprocess.run("sleep 0.05; echo two > app.py", shell=True, check=True)
    assert "app.py changed during the run" in project.replay().err
    assert "the file app.py" in messages(project.check())["a"]


def test_an_agent_with_no_code_in_the_project_draws_a_warning(project, agent):
    assert "warning" not in project.replay().err
    agent.reads = [__file__]
    assert "imported no code from this project" in project.replay().err


def test_shards_keep_the_files(project, agent):
    write("auth/token.py")
    agent.reads.append("auth/token.py")
    project.recorded()
    shard = replaygate("check", "run.jsonl", "--policy", "policy.json", "--shard", "1/1")
    write("shard.jsonl", text=shard.out)
    assert replaygate("merge", "shard.jsonl").status == 0
    write("auth/token.py", text="two")
    assert "the file auth/token.py" in replaygate("merge", "shard.jsonl").out


def test_the_pytest_plugin_fails_a_stale_recording(project, agent, capsys):
    project.recorded()
    write("pytest.ini", text="[pytest]\nreplaygate_traces = run.jsonl\nreplaygate_policy = policy.json\n")
    write("app.py", text="two = 2")
    assert pytest.main(["-q", "-p", "no:cacheprovider", "-c", "pytest.ini", "."]) == 1
    assert "the file app.py" in capsys.readouterr().out


def test_a_fixtures_approvals_do_not_cover_a_call_that_never_paused(project, agent):
    write_policy(Path("policy.json"), approvals={"tools": ["refund"]})
    project.fixtures(fixture("a", approvals=[{"tool": "refund"}], approval_token="yes"))
    assert project.recorded()[0]["candidate"].keys() == {"tool_calls"}
    assert project.check().rows[0]["failures"] == ["approval_missing:refund"]
    assert "inside the tool's body" in replaygate("check", "run.jsonl", "--policy", "policy.json").out
