import pytest

from tests.support import call, replaygate, row, write_policy, write_rows

VALUE = "".join(reversed("8fJ2kQ9vX4mB7wLz"))
COLOURED = [
    f"DB_{code}[01;31m{code}[KPASSWORD{code}[m{code}[K={VALUE}" for code in ("\x1b", r"\x1b", r"\u001b")
] + [f"DB_PASSWORD{end}={VALUE}" for end in ("\x1b(B\x1b[m", r"\u001b(B", "\x1b]8;;\x1b\\", "\x1b]8;;\a")]
ROWS = [
    *(row(call("shell", result=text)) for text in COLOURED),
    row(call("shell", {"note": VALUE}), approval_token=VALUE),
    row(call("shell", {"approval_token": VALUE})),
    row(call("shell", result=f"granted, approvalToken={VALUE}")),
]


@pytest.mark.parametrize("words", [["convert"], ["explain"], ["check", "--shard", "1/1"]])
@pytest.mark.parametrize("record", ROWS)
def test_no_output_repeats_a_coloured_password_or_an_approval_token(tmp_path, words, record):
    policy = write_policy(tmp_path / "policy.json", tools={"default": "deny"})
    out = replaygate(*words, write_rows(tmp_path / "rows.jsonl", [record]), "--policy", policy).out
    assert ("secret:" in out, VALUE in out) == (True, False)


def test_a_masked_token_still_approves_and_is_no_finding(tmp_path):
    policy = write_policy(tmp_path / "policy.json", approvals={}, secrets={})
    log = write_rows(
        tmp_path / "log.jsonl", [row(call("pay", {"approval_token": VALUE}), approval_token=VALUE)]
    )
    assert not replaygate("convert", log, "--policy", policy, "--out", tmp_path / "rows.jsonl").err
    assert replaygate("check", tmp_path / "rows.jsonl", "--policy", policy).status == 0


@pytest.mark.parametrize(("negation", "change"), [("!", "gains"), ("", "loses")])
def test_convert_names_a_finding_that_masking_changes(tmp_path, negation, change):
    rules = [{"id": "own", "deny_when": f'{negation}args.to.endsWith(".org")'}]
    secrets = {"tools": ["search"], "patterns": {"mail": r"\w+@[\w.]+"}}
    policy = write_policy(tmp_path / "policy.json", secrets=secrets, rules=rules)
    log = write_rows(tmp_path / "log.jsonl", [row(call("mail", {"to": "desk@example.org"}))])
    assert f"t {change} rule_violated:own at call 1" in replaygate("convert", log, "--policy", policy).err
