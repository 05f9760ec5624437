"""A recording with retrials, as first released. Never edit it or record it again."""

from tests.support import ROOT, replaygate

STORED = ROOT / "tests/stored/retrials"


def test_the_recording_is_fresh_and_its_retrials_still_belong_to_it_and_its_baseline():
    files = "--policy", STORED / "policy.yaml", "--baseline", STORED / "baseline.jsonl"
    done = replaygate("check", STORED / "run.jsonl", *files, "--format", "jsonl")
    assert (done.status, [row["failures"] for row in done.rows]) == (1, [["approval_missing:refund"]])
    (result,) = done.summary["baseline"]["retrials"]
    assert result["suspects"] == [{"id": "late", "pairs": 6, "now": 6, "before": 0, "outcome": "confirmed"}]
