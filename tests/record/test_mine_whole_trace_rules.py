"""Rules about the rest of a conversation do not keep `mine` from cutting a fixture at a call."""

from tests.support import call, replaygate, row, write_policy, write_rows


def test_a_call_is_mined_under_followed_by_and_max_tokens(tmp_path):
    rules = [
        {"id": "cap", "tools": ["pay"], "max_calls": 0},
        {"id": "receipt", "tools": ["pay"], "followed_by": {"tools": ["mail"]}},
        {"id": "budget", "max_tokens": 10},
    ]
    log = write_rows(
        tmp_path / "log.jsonl", [row(call("pay"), call("mail"), user="Pay.", usage={"input_tokens": 1})]
    )
    out = tmp_path / "mined.jsonl"
    done = replaygate("mine", log, "--policy", write_policy(tmp_path / "p.json", rules=rules), "--out", out)
    assert (done.status, len(out.read_text().splitlines())) == (0, 1)
