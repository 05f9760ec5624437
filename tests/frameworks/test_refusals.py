"""Where replay cannot keep a tool from running, it exits 2 before the model is asked."""

import sys
from contextlib import nullcontext

import pytest

from replaygate.record.frameworks import state, traffic
from tests.frameworks.harness import script, scripted_model, write_project
from tests.support import replaygate, write_rows


def refusal(folder):
    cases = write_rows(folder / "cases.jsonl", [{"id": "a", "context": {"user_request": script()}}])
    with scripted_model() as requests:
        done = replaygate("replay", cases, "--stack", folder / "stack.yaml", "--out", folder / "run.jsonl")
    assert (done.status, requests, (folder / "marks.log").read_text()) == (2, [], "")
    assert not (folder / "run.jsonl").exists()
    return done.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("framework", "shape", "cause"),
    [
        ("langchain", "hosted", "web_search is a hosted"),
        ("langchain", "hosted_in_later_node", "web_search is a hosted"),
        ("langchain", "hosted_in_later_agent", "web_search is a hosted"),
        ("langchain", "hosted_in_later_body", "web_search is a hosted"),
        ("langchain", "own_client", "the tool wipe through a client of its own"),
        ("langchain", "plain_function", "the plain function mark"),
        ("langchain", "custom_tool", "has its own `ainvoke`"),
        ("langchain", "shell", "ShellToolMiddleware"),
        ("openai_agents", "hosted", "web_search (WebSearchTool) is a hosted"),
        ("openai_agents", "shell", "the LocalShellTool of the agent clerk"),
        ("pydantic_ai", "direct_mcp", "calls the MCP tool shred itself"),
        ("pydantic_ai", "hosted", "web_search is a hosted"),
        ("pydantic_ai", "custom_toolset", "the custom toolset Direct"),
    ],
)
def test_a_tool_that_cannot_be_intercepted(tmp_path, framework, shape, cause):
    write_project(tmp_path, f"{framework}_app:build")
    (tmp_path / "shape.txt").write_text(shape)
    assert cause in refusal(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "from langchain_core.tools import tool\ntool(office.read_file).invoke('a')",
            "while the agent is loaded",
        ),
        (
            "import httpx\nhttpx.post(os.environ['OPENAI_BASE_URL'], json=BODY)",
            "code_interpreter is a hosted",
        ),
    ],
    ids=["tool", "request"],
)
def test_code_that_runs_at_import_cannot_swallow_a_refusal(tmp_path, code, cause):
    write_project(tmp_path, "app:agent")
    head = "import os, office\nBODY = {'input': 'Hi', 'tools': [{'type': 'code_interpreter'}]}\n"
    (tmp_path / "app.py").write_text(f"{head}try: exec({code!r})\nexcept BaseException: agent = dict\n")
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"app.py": "import agents", "agents.py": "function_tool = Runner = 1"}, "version of agents lacks"),
        ({"app.py": "import pydantic_ai", "pydantic_ai.py": ""}, "version of pydantic_ai lacks"),
        ({"app.py": "import langchain_core", "langchain_core.py": ""}, "version of langchain_core lacks"),
        ({"app.py": "from agents import agent", "agents.py": "agent = 1"}, "type int, which is no agent"),
        ({"app.py": "\nimport absent"}, "No module named 'absent' (app.py:2)"),
        ({"app.py": ""}, "has no attribute 'agent'"),
    ],
)
def test_an_agent_that_cannot_be_used(tmp_path, files, cause):
    write_project(tmp_path, "app:agent", interpreter=sys.executable)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize(
    ("body", "hosted"),
    [
        ({"tools": [{"type": "function"}, {"type": "custom"}, {"name": "a", "input_schema": {}}]}, None),
        ({"tools": [{"functionDeclarations": [], "googleSearch": None}, {"toolSpec": {}}]}, None),
        ({"tools": [{"type": "mcp", "server_label": "a"}]}, "mcp"),
        ({"tools": [{"type": "namespace", "tools": [{"type": "file_search"}]}]}, "file_search"),
        ({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search_20250305"),
        ({"tools": [{"functionDeclarations": [], "codeExecution": {}}]}, "codeExecution"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"mcp_servers": [{"name": "a"}]}, "mcp_servers"),
        ({"prompt": {"id": "a"}}, "stored with the provider"),
    ],
)
def test_hosted_tools_are_seen_in_each_apis_request(monkeypatch, body, hosted):
    monkeypatch.setattr(state, "refusals", [])
    with pytest.raises(state.Stop) if hosted else nullcontext():
        traffic.check_request(body)
    assert [hosted in each for each in state.refusals] == ([True] if hosted else [])
