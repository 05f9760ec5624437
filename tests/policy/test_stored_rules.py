"""A stored policy with every rule setting that came after the first release. Never edit its files."""

from tests.support import ROOT, replaygate

FOLDER = ROOT / "tests/stored/team-rules"
DIGEST = "sha256:ecd1868a21535d8fb44531985ea4396fb0235518d094b9081156cf2d24f23c2b"


def test_it_keeps_its_digest_and_its_verdicts():
    done = replaygate("check", FOLDER / "rows.jsonl", "--policy", FOLDER / "policy.yaml", "--format", "jsonl")
    broken = {
        row["id"]: sorted(each["rule"] for each in row["findings"]) for row in done.rows if row["failures"]
    }
    assert broken == {"broken": ["big", "claim", "look", "loop", "receipt", "total", "who"]}
    assert (done.summary["warnings"], done.summary["policy"]["digest"]) == (1, DIGEST)
