import pytest

from replaygate.inspectors.secrets import made_up
from tests.support import call, failures, judged, replaygate, row, write_policy, write_rows

TOKEN, PASSWORD = made_up("github_token", 1), made_up("password", 1)
BOTH = {"results": True, "replies": True}


@pytest.mark.parametrize(
    ("setting", "record"),
    [
        ("results", row(call("env", result=f"KEY={TOKEN}"))),
        ("results", row(call("env", result={"db": [{"password": PASSWORD}]}))),
        ("replies", row(reply=f"Your key is {TOKEN}.")),
    ],
)
def test_each_setting_covers_its_own_place(setting, record):
    verdict = judged(record, secrets={setting: True})
    assert verdict.failures == ["secret_exposed"]
    assert TOKEN not in repr(verdict)
    assert PASSWORD not in repr(verdict)
    assert failures(record, secrets=BOTH | {setting: False}) == []


def test_what_is_no_exposure():
    record = row(
        call("vault", result=TOKEN), call("log", result="a token"), user=TOKEN, reply="Your password?"
    )
    record["context"]["messages"] = [{"role": "assistant", "content": TOKEN}]
    assert failures(record, secrets=BOTH | {"tools": ["log"], "keywords": True}) == []
    assert failures(row(reply=TOKEN), secrets=BOTH | {"ignore": [TOKEN[:8]]}) == []


@pytest.mark.parametrize(("key", "status"), [("traces", 0), ("trace", 1)])
def test_only_traces_is_a_glob(tmp_path, key, status):
    waiver = {key: "old-*", "code": "secret_exposed", "reason": "Rotated."}
    policy = write_policy(tmp_path / "policy.json", secrets=BOTH, waivers=[waiver])
    rows = write_rows(
        tmp_path / "rows.jsonl", [row(call("env", result=TOKEN), id=f"old-{n}") for n in (1, 2)]
    )
    clean = write_rows(tmp_path / "clean.jsonl", [row(call("env"), id=f"old-{n}") for n in (1, 2)])
    for options in ((), ("--baseline", clean), ("--shard", "1/1", "--format", "jsonl")):
        assert replaygate("check", rows, "--policy", policy, *options).status == status
    other = write_rows(tmp_path / "other.jsonl", [row(call("env", result=TOKEN), id="new-1")])
    run = replaygate("check", other, "--policy", policy)
    assert (run.status, "Unused waiver: secret_exposed in old-*" in run.out) == (1, True)
