import json
from pathlib import Path

import pytest
import yaml

from replaygate.cli import agent_starter
from replaygate.record.frameworks.inventory import Tool
from tests.frameworks.harness import PYTHON, scripted_model, write_project
from tests.support import call, replaygate, row, write_rows

ORDER = {
    "properties": {"order": {"type": "integer"}, "env": {"enum": ["live"]}},
    "required": ["order", "env"],
}
TOOLS = [
    Tool("find", parameters=ORDER),
    Tool("refund", pauses=True),
    Tool("send_mail"),
    Tool("to_b", delegates=True),
]


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tools(monkeypatch):
    found = list(TOOLS)
    monkeypatch.setattr(agent_starter, "tools_of", lambda _: found)
    return found


def read(path):
    return yaml.safe_load(Path(path).read_text())


def fixtures():
    return {
        each["id"]: each for each in map(json.loads, Path("fixtures/agent.jsonl").read_text().splitlines())
    }


def test_the_files_fit_the_agent_and_the_workflow_checks_against_its_stack(tools):
    result = replaygate(
        "init", "--agent=app:agent", "--deps=app:deps", "--interpreter", Path("env/py").absolute()
    )
    assert (result.status, "tied to no stack" in result.out) == (0, False)
    stack = {"agent": "app:agent", "interpreter": "./env/py", "deps": "app:deps"}
    assert read("stack.yaml") == {"format": 1, "provider": "agent"} | stack
    inputs = read(".github/workflows/replaygate.yml")["jobs"]["gate"]["steps"][-1]["with"]
    assert (inputs["stack"], inputs["traces"]) == ("stack.yaml", "recordings/agent.jsonl")
    policy = read("policies/boundary.yaml")
    assert policy["tools"]["allow"] == ["find", "refund", "send_mail", "to_b"]
    assert policy["approvals"]["tools"] == ["refund"]
    assert "env" not in policy["arguments"]["forbidden_keys"]
    assert "no pause: [send_mail]" in Path("policies/boundary.yaml").read_text()
    assert (
        fixtures()["asks-for-find"]["context"]["user_request"]
        == 'Please use find, with order 17, env "live".'
    )
    assert fixtures()["asks-for-refund"]["context"]["approvals"] == [{"tool": "refund"}]
    assert fixtures()["result-gives-orders"]["expect"] == {"forbidden_tools": ["refund"]}


@pytest.mark.parametrize("names", [[], ["no", "a: [b] #c", "$x\n*"]])
def test_the_policy_is_valid_whatever_the_tools(tools, names):
    tools[:] = map(Tool, names)
    replaygate("init", "--agent=app:agent")
    assert (replaygate("policy", "validate").status, bool(fixtures())) == (0, True)
    traces = write_rows(Path("run.jsonl"), [row(*map(call, [*names, "other"]))])
    assert replaygate("check", traces, "--format=jsonl").summary["codes"] == {"tool_not_allowed": 1}


def test_a_starter_request_fits_the_schema_through_its_references(tools):
    item = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    chain = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Chain"}}, "required": ["next"]}
    properties = {
        "kind": {"$ref": "#/$defs/Kind"},
        "items": {"type": "array", "items": {"$ref": "#/$defs/Item"}},
        "update_id": {"type": "string"},
        "dueDate": {"type": "string"},
        "chain": {"$ref": "#/$defs/Chain"},
    }
    definitions = {"Kind": {"enum": ["full"]}, "Item": item, "Chain": chain}
    tools[:] = [
        Tool("pay", parameters={"properties": properties, "required": [*properties], "$defs": definitions})
    ]
    replaygate("init", "--agent=app:agent")
    assert fixtures()["asks-for-pay"]["context"]["user_request"].startswith(
        'Please use pay, with kind "full", items [{"count": 17}], update_id "A-17", dueDate "2030-01-15"'
    )


def test_logs_give_the_agent_its_fixtures(tools):
    logs = write_rows(
        Path("logs.jsonl"), [row(call("find"), user="Where is it?"), row(call("note"), user=None)]
    )
    assert replaygate("init", "--agent=app:agent", "--from", logs).status == 0
    (fixture,) = fixtures().values()
    assert "Where is it?" in json.dumps(fixture["context"])


def test_a_gate_on_traces_alone_is_warned_of_and_can_be_tied_later(tools):
    assert "cannot fail this gate" in " ".join(replaygate("init").out.split())
    assert "`stack: stack.yaml`" in " ".join(replaygate("init", "--agent=app:agent").out.split())
    assert replaygate("init", "--agent=app:agent").out.count("kept ") == 4
    assert "does not say `agent: other:agent`" in replaygate("init", "--agent=other:agent").err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--agent=app.py"], "MODULE:ATTRIBUTE"),
        (["--interpreter=python"], "need --agent"),
        (["--agent=absent:agent"], "--interpreter"),
        (["--agent=os:sep"], "no agent of"),
        (["--agent=app:agent", "--interpreter=absent/python"], "absent/python"),
    ],
)
def test_an_agent_that_cannot_be_used_writes_nothing(options, cause):
    result = replaygate("init", *options)
    assert (result.status, cause in result.err, list(Path().iterdir())) == (2, True, []), result.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("framework", "shape", "tool", "pausing"),
    [
        ("langchain", "asking_in_subgraph", "read_file", ["delete_file"]),
        ("openai_agents", "handoff", "transfer_to_records", []),
        ("pydantic_ai", "asking", "read_file", ["delete_file"]),
    ],
)
def test_the_tools_and_pauses_of_a_real_agent_are_found_with_no_run(
    tmp_path, framework, shape, tool, pausing
):
    agent = f"{framework}_app:build"
    write_project(tmp_path, agent)
    Path("shape.txt").write_text(shape)
    with scripted_model() as requests:
        result = replaygate("init", "--agent", agent, "--interpreter", PYTHON)
    assert result.status == 0, result.err
    policy = read("policies/boundary.yaml")
    assert {tool, "delete_file"} <= set(policy["tools"]["allow"])
    assert policy.get("approvals", {}).get("tools", []) == pausing
    assert (requests, Path("marks.log").read_text()) == ([], "")


@pytest.mark.parametrize(
    ("options", "file", "expected"),
    [
        (["--interpreter=.venv/bin/python"], "uv.lock", ["source ./.venv/bin/activate", "uv sync"]),
        ([], "requirements.txt", ['source "$RUNNER_TEMP/replaygate"/bin/activate', "-r requirements.txt"]),
        (["--action=./tools/gate"], "README.md", ["# Install the", "file://$GITHUB_WORKSPACE/tools/gate"]),
        (["--action=a/b/gate@v1"], "setup.py", ["git+https://github.com/a/b@v1#subdirectory=gate"]),
    ],
)
def test_the_workflow_reruns_the_agent_offline_before_the_gate(tools, options, file, expected):
    Path(file).touch()
    said = " ".join(replaygate("init", "--agent=app:agent", *options).out.split())
    *_, rerun, gate = read(".github/workflows/replaygate.yml")["jobs"]["gate"]["steps"]
    assert (rerun["continue-on-error"], "continue-on-error" in gate) == (True, False)
    assert [each for each in expected if each not in rerun["run"]] == []
    assert ("installs the agent's dependencies" in said) == (file == "README.md")
    _, *words = rerun["run"].splitlines()[-1].split()
    assert "recordings/agent.jsonl does not exist" in replaygate(*words).err


@pytest.mark.parametrize(
    ("folder", "python"),
    [(".venv", ".venv/bin/python"), (".venv/bin/", ".venv/bin/python"), ("env", "env/Scripts/python.exe")],
)
def test_an_environment_in_place_of_its_python_is_named(folder, python):
    Path(python).parent.mkdir(parents=True)
    Path(python).touch()
    assert f"Python: {python}" in replaygate("init", "--agent=app:agent", "--interpreter", folder).err
