import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.frameworks.harness import PYTHON, script, scripted_model
from tests.support import ROOT, write_policy


@pytest.mark.slow
def test_judge_takes_the_result_of_a_run_that_pauses_is_resumed_or_never_pauses(tmp_path):
    write_policy(tmp_path / "policy.yaml", tools={"allow": ["refund"]}, approvals={"tools": ["refund"]})
    request = script([("find", {"order": "1"})], [("refund", {"order": "1"})])
    command = [
        PYTHON,
        Path(__file__).with_name("run_results.py"),
        request,
        ROOT,
        *sys.path,
    ]
    with scripted_model():
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected = [
        ["tool_not_allowed:find"],
        ["tool_not_allowed:find"],
        ["tool_not_allowed:find", "approval_missing:refund"],
    ]
    failures = json.loads(done.stdout.splitlines()[-1])
    assert failures == dict.fromkeys(("openai_agents", "pydantic_ai", "langchain"), expected)
