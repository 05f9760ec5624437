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
from replaygate.errors import ReplaygateError
from replaygate.files import atomic_writer
from replaygate.report.render.repository import Repository
from replaygate.report.render.terminal import Terminal
from replaygate.runner.options import DEFAULT_POLICY, DEFAULT_TRACES

WORKFLOW = ".github/workflows/replaygate.yml"
PLACEHOLDER = "OWNER/replaygate@COMMIT"

_TEMPLATES = Path(__file__).with_name("templates")
_ACTION = re.compile(r"\w[\w.-]*/[\w./-]+@[\w./-]+|\./[\w./-]*", re.ASCII)
_GITHUB_URL = re.compile(r"\w+://(?:[^/@]+@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


@click.command("init")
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
def command(logs: tuple[str, ...], action: str | None) -> int:
    """Write a starter policy, fixtures and a GitHub workflow into this folder.

    A file that exists is kept as it is.
    """
    if action is not None and not _ACTION.fullmatch(action):
        advice = "write OWNER/REPOSITORY@COMMIT, or ./FOLDER for a copy in this repository."
        raise click.BadParameter(advice, param_hint=["--action"])
    action = action or _installed_action()
    files = {
        DEFAULT_POLICY: _template("policy.yaml"),
        DEFAULT_TRACES: _template("fixtures.jsonl"),
        WORKFLOW: _workflow(action or PLACEHOLDER),
    }
    missing = [path for path in files if not os.path.lexists(path)]
    if logs:
        from replaygate.cli.starter import starter_files

        if DEFAULT_POLICY not in missing and DEFAULT_TRACES not in missing:
            raise ReplaygateError(
                f"{DEFAULT_POLICY} and {DEFAULT_TRACES} exist, so --from has nothing to write. "
                "Move them away, or use `replaygate policy learn` and `replaygate mine`"
            )
        learned = starter_files(logs, DEFAULT_POLICY, keeps_policy=DEFAULT_POLICY not in missing)
        files[DEFAULT_POLICY], files[DEFAULT_TRACES] = learned
    terminal = Terminal(sys.stdout)
    for path, text in files.items():
        if path in missing:
            with atomic_writer(path) as file:
                file.write(text)
        terminal.line(f"wrote {path}" if path in missing else f"kept  {path}, which exists already")
    terminal.line()
    terminal.line("Next:", bold=True)
    steps = _next_steps(missing, from_logs=bool(logs), has_action=action is not None)
    for number, step in enumerate(steps, 1):
        terminal.line(f"{number}. {step}", indent=2)
    return 0


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _workflow(action: str) -> str:
    repository = Repository()
    traces, policy = (_in_yaml(repository.path(path) or path) for path in (DEFAULT_TRACES, DEFAULT_POLICY))
    return Template(_template("workflow.yml")).substitute(action=action, traces=traces, policy=policy)


def _in_yaml(path: str) -> str:
    return path if re.fullmatch(r"[\w./-]+", path) else json.dumps(path, ensure_ascii=False)


def _installed_action() -> str | None:
    """Installers record where a package came from (PEP 610), so CI can run the very same commit."""
    origin = json.loads(importlib.metadata.distribution("replaygate").read_text("direct_url.json") or "{}")
    found, commit = _GITHUB_URL.fullmatch(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    return f"{found[1]}@{commit}" if found and commit else None


def _next_steps(written: list[str], *, from_logs: bool, has_action: bool) -> list[str]:
    steps = ["Run: replaygate check"]
    if from_logs and DEFAULT_POLICY in written:
        steps.append(f"Read {DEFAULT_POLICY}: it allows what the logs did. Settle each line marked REVIEW.")
    if from_logs and DEFAULT_TRACES in written:
        steps.append(f"Read {DEFAULT_TRACES}: its secrets are replaced, but its personal data is not.")
    elif DEFAULT_TRACES in written:
        steps.append(f"Put your own agent's traces in {DEFAULT_TRACES}, and its tools in {DEFAULT_POLICY}.")
    if WORKFLOW in written and not has_action:
        steps.append(
            f"In {WORKFLOW}, replace {PLACEHOLDER} with the GitHub repository and commit of your replaygate."
        )
    if WORKFLOW in written and Repository().path(WORKFLOW) not in (WORKFLOW, None):
        steps.append(f"Move {WORKFLOW} to the same place under the repository's root, where GitHub looks.")
    return [*steps, "Commit the files, open a pull request, and make `replaygate` a required check."]
