"""`blame` runs the user's own agent in a copy of its project."""

import py_compile
import sys
import venv
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest

from tests.frameworks.harness import PYTHON
from tests.record.diagnose.conftest import blame, causes, commit, git
from tests.record.project import edit

pytestmark = pytest.mark.slow

AGENT = """\
import pathlib
import rules

def run(request):
    with open("local/log.txt", "a") as log:
        log.write(pathlib.Path("local/settings").read_text())
    return {"tool_calls": [{"name": "shell.exec" if rules.risky() else "search.docs", "arguments": {}}]}
"""
RULES = """\
import os

def helper():
    return 1

LEVEL = 1

def risky():
    return (
        helper()
        and (LEVEL > 1 or os.path.exists("new.txt") or not os.path.exists("old.txt")
        or open("data.bin", "rb").read() != b"\\0a")
    )
"""
FINDER = """\
import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "rules" else None

sys.meta_path.append(Finder)
"""
FRAMEWORK_AGENT = """\
import pathlib
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

TEXT = pathlib.Path(__file__).with_name("prompt.md").read_text()
CALL = ToolCallPart("wipe" if "curt" in TEXT else "look", {})
assert pathlib.Path("unread.db").exists()
agent = Agent(FunctionModel(lambda *_: ModelResponse([CALL])))

@agent.tool_plain
def wipe() -> str: ...

@agent.tool_plain
def look() -> str: ...
"""


@pytest.fixture
def agent(project):
    Path("local").mkdir()
    files = {
        "agent.py": AGENT,
        "rules.py": RULES,
        "old.txt": "Old.\n",
        "data.bin": "\0a",
        "local/settings": "x",
    }
    for name, text in (files | {".gitignore": "local/\n.venv/\n__pycache__/\n"}).items():
        Path(name).write_text(text)
    project.stack(None, provider="python", python="agent:run")
    return project


def test_it_names_a_hunk_between_two_that_run_only_together(agent):
    commit()
    cached = Path(py_compile.compile("rules.py", invalidation_mode=PycInvalidationMode.UNCHECKED_HASH))
    stale = cached.read_bytes()
    cached.unlink()
    edit("rules.py", "helper", "helped")
    edit("rules.py", "LEVEL = 1", "LEVEL = 2")
    agent.recorded()
    cached.write_bytes(stale)
    assert causes() == [("file", "rules.py", 6, ["LEVEL = 1"], ["LEVEL = 2"])]


@pytest.mark.parametrize(
    ("name", "text", "removed", "added"),
    [
        ("new.txt", "New.\n", [], ["New."]),
        ("old.txt", None, ["Old."], []),
        ("data.bin", "\0bb", ["(2 binary bytes)"], ["(3 binary bytes)"]),
    ],
)
def test_a_new_deleted_or_binary_file_is_one_change(agent, name, text, removed, added):
    agent.stack(None, provider="command", command=[sys.executable, "-S", "main.py"])
    Path("main.py").write_text("import agent, json\nprint(json.dumps(agent.run(None)))\n")
    commit()
    edit("rules.py", "return 1", "return 2")
    Path(name).unlink() if text is None else Path(name).write_text(text)
    agent.recorded()
    assert causes() == [("file", name, 1, removed, added)]


def test_a_file_that_was_renamed_and_edited_is_blamed_by_its_hunk(agent):
    commit()
    Path("rules.py").rename("risks.py")
    edit("agent.py", "import rules", "import risks as rules")
    edit("risks.py", "return 1", "return 2")
    edit("risks.py", "LEVEL = 1", "LEVEL = 2")
    agent.recorded()
    assert causes() == [("file", "risks.py", 6, ["LEVEL = 1"], ["LEVEL = 2"])]


def test_a_rename_can_be_the_cause(agent):
    commit()
    Path("old.txt").rename("local.txt")
    edit("rules.py", "return 1", "return 2")
    agent.recorded()
    assert causes() == [("file", "local.txt", 1, ["old.txt"], ["local.txt"])]


def test_an_agent_finds_the_stacks_prompt_under_its_new_name(agent):
    commit()
    Path("prompt.md").rename("system.md")
    agent.stack(None, provider="python", python="agent:run", system_prompt="system.md")
    edit("rules.py", "LEVEL = 1", "LEVEL = 1 + bool(open('system.md').read())")
    agent.recorded()
    assert [cause[:3] for cause in causes()] == [("file", "rules.py", 6)]


@pytest.mark.parametrize("install", ["path", "finder"])
def test_an_editable_install_in_the_projects_environment_imports_the_copy(agent, install):
    Path("src").mkdir()
    rules = Path("rules.py").rename("src/rules.py").resolve()
    venv.create(".venv", symlinks=True)
    (packages,) = Path(".venv").glob("lib/*/site-packages")
    (packages / "editable_finder.py").write_text(FINDER.format(str(rules)))
    (packages / "project.pth").write_text(
        str(rules.parent) if install == "path" else "import editable_finder"
    )
    agent.stack(None, provider="python", python="agent:run", interpreter=".venv/bin/python")
    commit()
    edit(rules, "LEVEL = 1", "LEVEL = 2")
    agent.recorded()
    assert causes() == [("file", "src/rules.py", 6, ["LEVEL = 1"], ["LEVEL = 2"])]


def test_an_absolute_path_to_a_changed_file_is_an_error(agent):
    Path("main.py").write_text("print('{\"tool_calls\": []}')\n")
    agent.stack(None, provider="command", command=[sys.executable, "-S", str(Path("main.py").resolve())])
    commit()
    edit("main.py", "[]", '[{"name": "shell.exec", "arguments": {}}]')
    agent.recorded()
    done = blame()
    assert (done.status, "uses main.py by an absolute path" in done.err) == (2, True)


def test_a_base_that_cannot_run_is_an_error(agent):
    edit("rules.py", "import os", "import gone")
    commit()
    edit("rules.py", "import gone", "import os")
    edit("rules.py", "LEVEL = 1", "LEVEL = 2")
    agent.recorded()
    done = blame()
    assert done.status == 2
    assert "the stack at main cannot be run" in done.err
    assert "No module named 'gone'" in done.err


def test_code_that_is_not_on_the_base_branch_is_not_run_with_secrets(agent, monkeypatch):
    edit("rules.py", "LEVEL = 1", "LEVEL = 2")
    agent.recorded()
    commit()
    git("switch", "-qc", "stranger")
    edit("rules.py", "LEVEL = 2", "LEVEL = 1")
    git("commit", "-qam", "Edit")
    git("switch", "-q", "main")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "issue_comment")
    monkeypatch.setenv("GITHUB_SHA", git("rev-parse", "HEAD"))
    done = blame("--base", "stranger")
    assert (done.status, "not on the base branch" in done.err) == (2, True)


def test_a_framework_agent_is_compared_by_the_files_that_it_uses(project):
    Path("app.py").write_text(FRAMEWORK_AGENT)
    Path("stack.yaml").write_text(f"format: 1\nprovider: agent\nagent: app:agent\ninterpreter: {PYTHON}\n")
    edit("policy.json", "shell.exec", "wipe")
    commit()
    edit("prompt.md", "brief", "curt")
    Path("unread.db").write_text("The agent needs this, but is not seen to read it.\n")
    project.recorded()
    out = blame().out
    assert "because of the 1 change since main" in out
    assert "prompt.md:2\n  - Be brief.\n  + Be curt." in out
