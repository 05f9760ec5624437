"""Runs the shell steps of action.yml as they are written, on a real installation."""

import importlib.metadata
import os
import re
import sys

import pytest
from packaging.utils import canonicalize_name

from tests.action.files import BASE, LOOSER, POLICY, REGRESSED, TRACES
from tests.action.runner import Origin
from tests.installing import OFFLINE, copy_project, make_environment
from tests.support import replaygate

pytestmark = pytest.mark.slow

SHADOWS = {
    f"{name}.py": "raise SystemExit('a module of the pull request ran')"
    for name in ("venv", "pip", "replaygate", "yaml", "json", "sitecustomize")
}


def moved_python(folder):
    """As setup-python's is on a self-hosted runner: it starts only when it is told where its library is."""
    for name in ("bin", "lib"):
        (folder / name).mkdir(parents=True)
    (folder / "lib/libpython.so").touch()
    python = folder / "bin/python"
    python.write_text(
        f'#!/bin/sh\ntest -f "${{LD_LIBRARY_PATH%%:*}}/libpython.so" && "{sys.executable}" "$@"'
    )
    python.chmod(0o755)
    return python


def pin_to_this_environment(lock):
    """Offline, pip can only find that a version is installed already. The packages and hashes stay."""
    versions = {canonicalize_name(each.name): each.version for each in importlib.metadata.distributions()}
    text = re.sub(
        r"(?m)^([\w-]+)==(\S+)", lambda pin: f"{pin[1]}=={versions.get(pin[1], pin[2])}", lock.read_text()
    )
    lock.write_text(text)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The context after the install step, which runs once for all of these tests."""
    folder = tmp_path_factory.mktemp("install")
    origin = Origin(folder / "origin")
    origin.commit(BASE)
    job = origin.pull_request(SHADOWS)
    action = copy_project(folder / "the action")
    pin_to_this_environment(action / "replaygate/action/locks/base.txt")
    job.environment |= OFFLINE | {"GITHUB_ACTION_PATH": str(action)}
    make_environment(job.temp / "replaygate-venv")
    context = {"steps.python.outputs.python-path": str(moved_python(folder / "tool cache"))}
    outcome = job.run_step("install", context)
    assert outcome.status == 0, outcome.log
    assert list(job.temp.glob("replaygate-venv/lib/*/site-packages/replaygate/action"))
    assert context["steps.install.outputs.libraries"].startswith(str(folder / "tool cache"))
    return context


def run_gate(job, installed, **inputs):
    return job.run_step("gate", installed | job.context(inputs))


@pytest.mark.parametrize(
    ("change", "status", "shown"),
    [
        pytest.param(SHADOWS, 0, "No regression", id="green"),
        pytest.param({TRACES: REGRESSED}, 1, "tool_not_allowed:shell", id="regression"),
        pytest.param({POLICY: LOOSER}, 1, "accept-policy: sha256:", id="loosened"),
    ],
)
def test_a_pull_request(origin, installed, change, status, shown):
    outcome = run_gate(origin.pull_request(change), installed)
    assert (outcome.status, outcome.outputs.get("status")) == (status, str(status)), outcome.log
    assert shown in outcome.summary
    assert ("\n::error " in f"\n{outcome.log}") == bool(status)


def test_a_new_prompt_makes_the_recording_stale(origin, installed, monkeypatch):
    origin.commit(
        {
            "agent.py": "def act(request): return {'tool_calls': [{'name': 'search'}]}",
            "stack.yaml": "{format: 1, provider: python, python: 'agent:act', system_prompt: prompt.md}",
            "prompt.md": "Be brief.",
            "asks.jsonl": '{"id": "a", "context": {"user_request": "Find it."}}',
            ".gitignore": "__pycache__",
        }
    )
    monkeypatch.chdir(origin.folder)
    assert replaygate("replay", "asks.jsonl", "--stack=stack.yaml", "--out=recorded.jsonl").status == 0
    origin.commit({})
    assert run_gate(origin.pull_request({}), installed, traces="recorded.jsonl").status == 0
    outcome = run_gate(origin.pull_request({"prompt.md": "Be bold."}), installed, traces="recorded.jsonl")
    assert outcome.status == 1
    assert all(text in outcome.summary for text in ("stale_trace", "the system prompt"))


def test_an_input_is_never_read_by_the_shell(origin, installed):
    job = origin.pull_request({})
    outcome = run_gate(job, installed, traces='"; touch ran; echo "$(touch ran)')
    assert (outcome.status, os.path.exists(job.workspace / "ran")) == (2, False)
