"""`replay --base` runs the user's own agent as it was, in a copy of its project."""

import sys
from pathlib import Path

import pytest

from tests.frameworks.harness import PYTHON
from tests.providers.server import Turn
from tests.record.diagnose.conftest import commit, git
from tests.record.project import edit, fixture
from tests.record.test_retrials import BASE, BASELINE, EVIDENCE, policy

pytestmark = pytest.mark.slow

PROGRAM = """\
import json, sys
import rules

def run(request):
    return {"tool_calls": [{"name": rules.tool_for(request["id"]), "arguments": {}}]}

if __name__ == "__main__":
    print(json.dumps(run(json.load(sys.stdin))))
"""
FRAMEWORK_AGENT = """\
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel
import rules

def answer(messages, info):
    return ModelResponse([ToolCallPart(rules.tool_for(messages[0].parts[-1].content), {})])

agent = Agent(FunctionModel(answer))

@agent.tool_plain
def look() -> str: ...

@agent.tool_plain
def wipe() -> str: ...
"""
RULES = 'BROKEN = None\n\ndef tool_for(name):\n    return "wipe" if name == BROKEN else "look"\n'
FRAMEWORK = {"provider": "agent", "agent": "app:agent", "interpreter": PYTHON}
BARE = {"model": None, "system_prompt": None, "tools": None}


def break_one_fixture(project, code, settings):
    Path("app.py").write_text(code)
    Path("rules.py").write_text(RULES)
    policy(deny=["wipe"])
    project.fixtures(*(fixture(str(n), str(n)) for n in range(5)))
    project.stack(None, **BARE, **settings)
    project.recorded()
    commit()
    edit("rules.py", "None", '"3"')


@pytest.mark.parametrize(
    ("code", "settings"),
    [
        (PROGRAM, {"provider": "python", "python": "app:run"}),
        (PROGRAM, {"provider": "command", "command": [sys.executable, "app.py"]}),
        (FRAMEWORK_AGENT, FRAMEWORK),
    ],
    ids=["python", "command", "agent"],
)
def test_the_old_code_is_run_for_the_old_stack(project, code, settings):
    break_one_fixture(project, code, settings)
    project.recorded(*BASE)
    done = project.check(*BASELINE)
    assert (done.status, [row["id"] for row in done.rows], EVIDENCE in done.out) == (1, ["3"], True)


def test_a_script_that_is_named_by_an_absolute_path_is_run_in_the_copy(project):
    command = [sys.executable, str(Path("app.py").resolve())]
    break_one_fixture(project, PROGRAM, {"provider": "command", "command": command})
    project.recorded(*BASE)
    assert EVIDENCE in project.check(*BASELINE).out


def test_an_agent_that_would_run_todays_code_for_the_old_stack_is_refused(project):
    path = str(Path("rules.py").resolve())
    reading = f"import runpy, types\nrules = types.SimpleNamespace(**runpy.run_path({path!r}))"
    break_one_fixture(project, FRAMEWORK_AGENT.replace("import rules", reading), FRAMEWORK)
    done = project.replay(*BASE)
    assert (done.status, "rules.py by an absolute path" in done.err) == (2, True), done.err


@pytest.fixture
def retried(project, server):
    def answer(request):
        is_broken = (request.body["model"], request.body["messages"][-1]["content"]) == ("new", "3")
        return Turn(calls=[("wipe" if is_broken else "look", {})])

    server.answer = answer
    model = (
        "from pydantic_ai.models.openai import OpenAIChatModel\n"
        "from pydantic_ai.providers.openai import OpenAIProvider\n"
        f"provider = OpenAIProvider(base_url='{server.origin}/v1', api_key='none')\n"
        "agent = Agent(OpenAIChatModel('new' if rules.BROKEN else 'old', provider=provider))"
    )
    code = FRAMEWORK_AGENT.replace("agent = Agent(FunctionModel(answer))", model)
    break_one_fixture(project, code, FRAMEWORK)
    project.recorded(*BASE)


@pytest.mark.usefixtures("retried")
def test_a_comment_that_is_replayed_offline_on_either_side_keeps_the_retrials(project):
    git("stash")
    edit("app.py", "import rules", "import rules  # Theirs.")
    project.recorded("--resume", "--offline")
    git("commit", "-qam", "Comment")
    git("checkout", "stash", "--", "rules.py", "run.jsonl")
    edit("app.py", "# Theirs.", "# Ours.")
    project.recorded("--resume", "--offline")
    done = project.check(*BASELINE)
    assert (done.status, [row["id"] for row in done.rows], EVIDENCE in done.out) == (1, ["3"], True)


@pytest.mark.usefixtures("retried")
def test_a_suspect_whose_row_changes_offline_is_said_to_have_lost_its_retrials(project):
    edit("app.py", "provider=provider)", "provider=provider), name='clerk'")
    project.recorded("--resume", "--offline")
    summary = project.check(*BASELINE).summary
    assert summary["baseline"]["retrials"] == []
    assert any("The retrials of 3 were ignored" in note for note in summary["notes"])
