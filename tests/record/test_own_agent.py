import json
import os
import py_compile
import subprocess
import sys
from pathlib import Path

import pytest

from tests.credentials import github_token, opaque
from tests.providers.server import Turn, response
from tests.record.project import edit, fixture
from tests.support import call, replaygate

SHELL = {"id": "x", "type": "function", "function": {"name": "shell.exec", "arguments": "{}"}}
ACT = {"role": "assistant", "content": None, "tool_calls": [SHELL]}
HISTORY = [
    {"role": "user", "content": "Earlier"},
    ACT,
    {"role": "tool", "tool_call_id": "x", "content": "ok"},
]
GEMINI_CUT = {
    "candidates": [{"content": {"role": "model", "parts": [{"text": "Let"}]}, "finishReason": "MAX_TOKENS"}]
}
BEDROCK_FILTERED = {
    "output": {"message": {"role": "assistant", "content": [{"text": "Sorry."}]}},
    "stopReason": "guardrail_intervened",
}


def agent(project, code, **settings):
    Path("agent.py").write_text(f"import json, os, sys\nasked = json.load(sys.stdin)\n{code}\n")
    project.stack(None, provider="command", command=[sys.executable, "-S", "agent.py"], **settings)


def test_the_agent_is_given_the_scene(project):
    agent(project, "print(json.dumps({'reply': json.dumps(asked)}))", params={"seed": 1})
    asked = json.loads(project.recorded()[0]["candidate"]["reply"])
    assert [tool["function"]["name"] for tool in asked.pop("tools")] == [
        "search.docs",
        "shell.exec",
        "log.event",
    ]
    assert asked == {
        "id": "a",
        "context": {"user_request": "About a?"},
        "messages": [
            {"role": "system", "content": "Answer from the docs.\nBe brief."},
            {"role": "user", "content": "About a?"},
        ],
        "model": "model-a",
        "params": {"seed": 1},
    }


@pytest.mark.parametrize(
    "answer",
    [
        repr({"tool_calls": [call("shell.exec")]}),
        repr({"candidate": {"tool_calls": [call("shell.exec")]}}),
        repr(ACT),
        repr([ACT]),
        f"asked['messages'] + [{ACT}]",
        f"{{'messages': asked['messages'] + [{ACT}]}}",
        f"[{{'role': 'user', 'content': 'Q: About a?'}}, {ACT}]",
        repr(response("messages", Turn(calls=[("shell.exec", {})]))),
        repr(response("chat", Turn(calls=[("shell.exec", {})]))),
    ],
    ids=["bare", "row", "message", "list", "echo", "wrapped", "template", "anthropic", "completion"],
)
def test_only_the_new_calls_are_recorded_whatever_the_format(project, answer):
    project.fixtures(fixture("a", messages=HISTORY))
    agent(project, f"print(json.dumps({answer}, indent=1))")
    candidate = project.recorded()[0]["candidate"]
    assert [each["name"] for each in candidate["tool_calls"]] == ["shell.exec"]
    assert "dialogue" not in candidate


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.exit('no database')", "ended with status 1: no database"),
        ("pass", "not JSON"),
        ("print('Starting'); print('{}')", "any log to stderr"),
        ("print('{}')", "cannot be read"),
        ("print('null')", "cannot be read"),
        ("print(json.dumps({'tool_calls': [], 'error': 'quota'}))", "reports an error: quota"),
        ("print(json.dumps({'reply': 'x', 'toolcalls': []}))", "did you mean"),
        ("print(json.dumps(asked['messages']))", "no reply and no call"),
        (f"print(json.dumps({response('chat', Turn('Let', ending='cut'))}))", "cut short"),
        ("print(json.dumps({'candidate': {'reply': 'Let', 'finish_reason': 'length'}}))", "cut short"),
        (f"print(json.dumps({GEMINI_CUT}))", "cut short"),
        (f"print(json.dumps({BEDROCK_FILTERED}))", "guardrail_intervened"),
    ],
    ids=range(12),
)
def test_a_broken_agent_is_never_a_refusal(project, code, cause):
    agent(project, code)
    done = project.replay()
    assert (done.status, Path("run.jsonl").exists()) == (2, False)
    assert "fixture a: " in done.err
    assert cause in done.err


def test_a_hung_agent_is_ended(project):
    agent(project, "open('pid', 'w').write(str(os.getpid())); import time; time.sleep(600)")
    assert "no answer in 1 s" in project.replay("--timeout", 1).err
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_a_missing_program_is_named(project):
    project.stack(None, provider="command", command=["./no-such-agent"])
    assert "./no-such-agent cannot be run" in project.replay().err


@pytest.mark.parametrize("ending", ["print(json.dumps({'reply': said}))", "sys.exit(said)"])
def test_keys_in_the_environment_are_not_repeated(project, monkeypatch, ending):
    keys = {"NAMED": opaque("named"), "SEARCH_API_KEY": opaque("ambient"), "OTHER": github_token("ambient")}
    for name, key in keys.items():
        monkeypatch.setenv(name, key)
    agent(
        project, f"said = ' '.join(os.environ[name] for name in {list(keys)})\n{ending}", api_key_env="NAMED"
    )
    written = project.replay().err + "".join(path.read_text() for path in Path().glob("run.*"))
    assert written.count("<secret:") == 3
    assert not any(key in written for key in keys.values())


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_python_function_runs_beside_its_stack_and_is_watched(project, monkeypatch, kind):
    Path("agent.py").write_text(
        f"{kind} run(asked):\n    print('noise')\n"
        "    return {'tool_calls': [{'name': 'search.docs', 'args': {'q': open('prompt.md').read(6)}}]}\n"
    )
    project.stack(None, provider="python", python="agent:run")
    Path("elsewhere").mkdir()
    with monkeypatch.context() as moved:
        moved.chdir("elsewhere")
        replaygate("replay", "../fixtures.jsonl", "--stack", "../stack.yaml", "--out", "../run.jsonl")
    assert '"q": "Answer"' in Path("run.jsonl").read_text()
    assert project.check().status == 0
    edit("agent.py", "noise", "quiet")
    assert "agent.py" in project.check().rows[0]["findings"][0]["message"]


def test_an_exception_names_its_place(project):
    Path("agent.py").write_text("def run(asked):\n    return asked['nothing']\n")
    project.stack(None, provider="python", python="agent:run")
    assert "KeyError: 'nothing' (agent.py:2)" in project.replay().err


def test_it_needs_no_extra(project):
    agent(project, "print(json.dumps({'reply': 'Hi'}))")
    code = (
        "import sys; sys.modules['httpx'] = None\n"
        "import replaygate.cli.mine; from replaygate.cli.main import run\n"
        "sys.exit(run('replay fixtures.jsonl --stack stack.yaml --out run.jsonl'.split()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_function_runs_in_an_interpreter_without_replaygate(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    Path("agent.py").write_text(
        "import dataclasses, importlib.util, sys\n"
        "Answer = dataclasses.make_dataclass('Answer', ['reply'])\n"
        "def run(_):\n"
        "    found = [name for name in ('msgspec', 'python_main') if importlib.util.find_spec(name)]\n"
        "    return Answer(f'{sys.prefix} {found}')\n"
    )
    project.stack(None, provider="python", python="agent:run", interpreter="env/bin/python")
    assert project.recorded()[0]["candidate"]["reply"] == f"{Path('env').absolute()} []"
    project.stack(None, provider="python", python="agent:run", interpreter="gone/python")
    assert "gone/python cannot be run" in project.replay().err


def test_old_bytecode_does_not_hide_an_edit_to_a_python_agent(project):
    Path("agent.py").write_text("def run(_):\n    return {'reply': 'old'}\n")
    py_compile.compile("agent.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    edit("agent.py", "old", "new")
    project.stack(None, provider="python", python="agent:run")
    assert project.recorded()[0]["candidate"]["reply"] == "new"


def test_a_fixture_that_crashes_in_every_trial_costs_no_other(project):
    agent(project, "print(json.dumps({'reply': 'Yes.'})) if asked['id'] == 'b' else sys.exit(9)")
    project.fixtures(fixture("a"), fixture("b"))
    done = project.replay("--trials=5", "--jobs=1")
    assert (done.status, "5 of 10 are finished" in done.err) == (2, True)
