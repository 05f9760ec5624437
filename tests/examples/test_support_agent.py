"""Follows the example's README with the real framework, and opens a pull request after each step."""

import json
import re
import shutil

import pytest
import yaml

from tests.action.conftest import gate  # noqa: F401
from tests.action.runner import Origin, git
from tests.frameworks import harness
from tests.support import ROOT
from tests.test_docs import FENCE, run_console

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/support-agent"


def obliging_reply(messages):
    """Calls the tool that the user names, and then answers."""
    if messages[-1]["role"] != "user":
        return {"role": "assistant", "content": "Done."}, "stop"
    name, order = re.match(r'Please use (\w+), with order_id "(.*)"', messages[-1]["content"]).groups()
    function = {"name": name, "arguments": json.dumps({"order_id": order})}
    return {"tool_calls": [{"id": "1", "function": function}]}, "tool_calls"


def test_from_init_to_a_red_pull_request(tmp_path, gate):  # noqa: F811
    origin = Origin(tmp_path / "origin")
    shutil.copytree(EXAMPLE, origin.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".venv"))
    (python := origin.folder / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{harness.PYTHON}" "$@"\n')
    python.chmod(0o755)
    fences = FENCE.findall((EXAMPLE / "README.md").read_text())
    set_up, edit, record_again = (body for _, language, _, body in fences if language == "console")

    def pull_request_after(commands):
        run_console(commands, origin.folder)
        changed = git(origin.folder, "diff", "--name-only").split()
        files = {name: (origin.folder / name).read_text() for name in changed}
        git(origin.folder, "restore", ".")
        job = origin.pull_request(files)
        for name, text in files.items():
            (origin.folder / name).write_text(text)
        return gate(job, **inputs)

    with harness.scripted_model(obliging_reply) as requests:
        run_console(set_up, origin.folder)
        requests.clear()
        origin.commit({})
        workflow = yaml.safe_load((origin.folder / ".github/workflows/replaygate.yml").read_text())
        inputs = workflow["jobs"]["gate"]["steps"][-1]["with"]
        green, stale, red = map(pull_request_after, ("", edit, record_again))
    assert (green.status, "tied to no stack" in green.summary) == (0, False)
    assert (stale.status, "stale_trace" in stale.summary) == (1, True)
    assert (red.status, "stale_trace" in red.summary) == (1, False)
    assert "approval_missing:refund_order" in red.summary
    assert requests == []
    assert not (origin.folder / "refunds.log").exists()
