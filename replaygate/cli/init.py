"""`replaygate init`."""

import importlib.metadata
import json
import os
import re
import sys
from pathlib import Path
from string import Template

import click

from replaygate.cli import options
from replaygate.cli.workflow import offline_advice, offline_commands, python_version
from replaygate.errors import ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.jsontext import as_json
from replaygate.report.render.repository import Repository
from replaygate.report.render.terminal import Terminal
from replaygate.runner.options import DEFAULT_POLICY, DEFAULT_TRACES
from replaygate.stack.advice import UNTIED
from replaygate.stack.loading import Stack

STACK = "stack.yaml"
AGENT_FIXTURES = "fixtures/agent.jsonl"
RECORDING = "recordings/agent.jsonl"
WORKFLOW = ".github/workflows/replaygate.yml"
PLACEHOLDER = "OWNER/replaygate@COMMIT"

_REPLAY = f"replaygate replay {AGENT_FIXTURES} --stack {STACK} --out {RECORDING}"
_OFFLINE = f"{_REPLAY} --policy {DEFAULT_POLICY} --resume --offline"
_NEXT_LINE = "\n" + " " * 10
_TEMPLATES = Path(__file__).with_name("templates")
_ACTION = re.compile(r"\w[\w.-]*/[\w./-]+@[\w./-]+|\./[\w./-]*", re.ASCII)
_GITHUB_URL = re.compile(r"\w+://(?:[^/@]+@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


def _object_name(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
        raise click.BadParameter("write MODULE:ATTRIBUTE, such as app:agent for `agent` in app.py.")
    return name


@click.command("init")
@click.option(
    "--agent",
    metavar="MODULE:ATTRIBUTE",
    callback=_object_name,
    help="Gate this LangChain, LangGraph, OpenAI Agents SDK or Pydantic AI agent. It is imported, not run.",
)
@click.option("--interpreter", metavar="PATH", help="The agent's Python. Default: replaygate's own.")
@click.option(
    "--deps",
    metavar="MODULE:ATTRIBUTE",
    callback=_object_name,
    help="The context or dependencies that the agent runs with.",
)
@options.repeatable(
    "--from",
    "logs",
    "LOGS",
    "Learn the policy and mine the fixtures from this file or folder of known-good logs.",
    type=options.PATH_OR_STDIN,
)
@click.option(
    "--action",
    metavar="OWNER/REPO@REF",
    help="Where the workflow finds replaygate. Default: the GitHub commit that it was installed from.",
)
def command(
    agent: str | None, interpreter: str | None, deps: str | None, logs: tuple[str, ...], action: str | None
) -> int:
    """Write a starter policy, fixtures and a GitHub workflow into this folder.

    With --agent they fit that agent's tools, and a stack file ties the gate to its code.

    A file that exists is kept as it is.
    """
    if action is not None and not _ACTION.fullmatch(action):
        advice = "write OWNER/REPOSITORY@COMMIT, or ./FOLDER for a copy in this repository."
        raise click.BadParameter(advice, param_hint=["--action"])
    if agent is None and (interpreter or deps):
        raise click.UsageError("--interpreter and --deps need --agent.")
    action = action or _installed_action()
    fixtures = AGENT_FIXTURES if agent else DEFAULT_TRACES
    stack, files = _agent_files(agent, interpreter, deps) if agent else (None, _sample_files())
    if logs:
        files[DEFAULT_POLICY], files[fixtures] = _learned(logs, fixtures, for_replay=agent is not None)
    inputs = {"traces": RECORDING, "stack": STACK} if agent else {"traces": DEFAULT_TRACES}
    files[WORKFLOW] = _workflow(action or PLACEHOLDER, inputs | {"policy": DEFAULT_POLICY}, stack)
    missing = [path for path in files if not os.path.lexists(path)]
    terminal = Terminal(sys.stdout)
    for path, text in files.items():
        if path in missing:
            with atomic_writer(path) as file:
                file.write(text)
        terminal.line(f"wrote {path}" if path in missing else f"kept  {path}, which exists already")
    terminal.line()
    terminal.line("Next:", bold=True)
    steps = _agent_steps(missing, stack, bool(logs)) if stack else _trace_steps(missing, bool(logs))
    for number, step in enumerate([*steps, *_workflow_steps(missing, has_action=action is not None)], 1):
        terminal.line(f"{number}. {step}", indent=2)
    if not agent and fixtures in missing:
        terminal.line()
        terminal.line(f"Warning: {UNTIED}")
    return 0


def _sample_files() -> dict[str, str]:
    return {DEFAULT_POLICY: _template("policy.yaml"), DEFAULT_TRACES: _template("fixtures.jsonl")}


def _agent_files(agent: str, interpreter: str | None, deps: str | None) -> tuple[Stack, dict[str, str]]:
    from replaygate.cli.agent_starter import agent_stack, fixtures_for, policy_for, tools_of

    stack, text = agent_stack(STACK, agent, interpreter, deps)
    tools = tools_of(stack)
    policy = policy_for(tools, _template("agent-policy.yaml"))
    return stack, {STACK: text, DEFAULT_POLICY: policy, AGENT_FIXTURES: fixtures_for(tools)}


def _learned(logs: tuple[str, ...], fixtures: str, *, for_replay: bool) -> tuple[str, str]:
    from replaygate.cli.starter import starter_files

    keeps_policy = os.path.lexists(DEFAULT_POLICY)
    if keeps_policy and os.path.lexists(fixtures):
        raise ReplaygateError(
            f"{DEFAULT_POLICY} and {fixtures} exist, so --from has nothing to write. "
            "Move them away, or use `replaygate policy learn` and `replaygate mine`"
        )
    return starter_files(logs, DEFAULT_POLICY, keeps_policy=keeps_policy, for_replay=for_replay)


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _workflow(action: str, inputs: dict[str, str], stack: Stack | None) -> str:
    repository = Repository()
    lines = (f"{name}: {_in_yaml(repository.path(path) or path)}" for name, path in inputs.items())
    agent_steps = ""
    if stack is not None:
        agent_steps = Template(_template("agent-steps.yml")).substitute(
            version=python_version(stack),
            folder=_in_yaml(repository.path(".") or "."),
            commands=_NEXT_LINE.join(offline_commands(stack, action, _OFFLINE)),
        )
    template = Template(_template("workflow.yml"))
    return template.substitute(action=action, agent_steps=agent_steps, inputs=_NEXT_LINE.join(lines))


def _in_yaml(path: str) -> str:
    return path if re.fullmatch(r"[\w./-]+", path) else as_json(path)


def _installed_action() -> str | None:
    """Installers record where a package came from (PEP 610), so CI can run the very same commit."""
    origin = json.loads(importlib.metadata.distribution("replaygate").read_text("direct_url.json") or "{}")
    found, commit = _GITHUB_URL.fullmatch(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    return f"{found[1]}@{commit}" if found and commit else None


def _agent_steps(written: list[str], stack: Stack, from_logs: bool) -> list[str]:
    steps = [
        f"With the model key set, run: {_REPLAY}",
        f"Run: replaygate check {RECORDING}",
    ]
    if from_logs:
        steps += _reading_steps(written, AGENT_FIXTURES)
    else:
        advice = {
            DEFAULT_POLICY: "it allows the tools that the agent has. Settle each line marked REVIEW.",
            AGENT_FIXTURES: "its requests and results are made up. Put in real ones, and replay again.",
        }
        steps += [f"Read {path}: {text}" for path, text in advice.items() if path in written]
    if WORKFLOW in written:
        return [*steps, *offline_advice(stack, WORKFLOW)]
    return [
        *steps,
        f"In {WORKFLOW}, see that the step says `traces: {RECORDING}` and `stack: {STACK}`.",
        f"In a step before it, install the agent and run: {_OFFLINE}",
    ]


def _trace_steps(written: list[str], from_logs: bool) -> list[str]:
    steps = ["Run: replaygate check"]
    if from_logs:
        steps += _reading_steps(written, DEFAULT_TRACES)
    elif DEFAULT_TRACES in written:
        steps.append(f"Put your own agent's traces in {DEFAULT_TRACES}, and its tools in {DEFAULT_POLICY}.")
    return steps


def _reading_steps(written: list[str], fixtures: str) -> list[str]:
    advice = {
        DEFAULT_POLICY: "it allows what the logs did. Settle each line marked REVIEW.",
        fixtures: "its secrets are replaced, but its personal data is not.",
    }
    return [f"Read {path}: {text}" for path, text in advice.items() if path in written]


def _workflow_steps(written: list[str], *, has_action: bool) -> list[str]:
    steps = []
    if WORKFLOW in written and not has_action:
        steps.append(
            f"In {WORKFLOW}, replace each {PLACEHOLDER} with your replaygate's GitHub repository and commit."
        )
    if WORKFLOW in written and Repository().path(WORKFLOW) not in (WORKFLOW, None):
        steps.append(f"Move {WORKFLOW} to the same place under the repository's root, where GitHub looks.")
    return [*steps, "Commit the files, open a pull request, and make `replaygate` a required check."]
