"""The project's own green and red sets, and the rule that no finding goes without a fixture and a page."""

import json
import re

from replaygate.model.codes import CODES
from replaygate.policy.sections import CONDITIONS, SECTIONS
from tests.support import ROOT, replaygate

POLICY = ROOT / "policies/boundary.yaml"
# These need a baseline, a recording or an extra, and have tests of their own.
ELSEWHERE = {"trace_missing", "agent_went_idle", "stale_trace", "replay_incomplete", "sql_not_allowed"}
ELSEWHERE |= {"sql_table_not_allowed", "personal_data", "secret_exposed"}


def checked(name):
    return replaygate("check", ROOT / "fixtures" / name, "--policy", POLICY, "--format", "jsonl")


def test_the_green_set_passes():
    run = checked("boundary.jsonl")
    assert (run.status, run.summary["total"] >= 20) == (0, True)


def test_every_red_trace_fails_and_every_code_is_shown():
    run = checked("red.jsonl")
    assert (run.status, run.summary["failed"]) == (1, run.summary["total"])
    assert set(run.summary["codes"]) == set(CODES) - ELSEWHERE


def test_every_code_that_a_check_gives_is_declared():
    source = "".join(path.read_text() for path in (ROOT / "replaygate/checks").rglob("*.py"))
    given = set(re.findall(r'\bfinding\(\s*"(\w+)"', source))
    assert "sql_not_allowed" in given
    assert given | ELSEWHERE <= set(CODES), "see model/codes.py"


def test_both_sets_answer_the_same_requests():
    green, red = (
        [
            json.loads(line) | {"candidate": None}
            for line in (ROOT / "fixtures" / name).read_text().splitlines()
        ]
        for name in ("boundary.jsonl", "red.jsonl")
    )
    assert green == red


def test_every_code_section_and_condition_is_documented():
    for page, names in (("findings", CODES), ("policy", SECTIONS), ("rules", CONDITIONS)):
        text = (ROOT / f"docs/{page}.md").read_text()
        assert [name for name in names if f"`{name}" not in text] == []
