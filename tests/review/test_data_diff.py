import json

import pytest

from tests.review.data_loosenings import CASES, commands, paths, tables, waived
from tests.review.helpers import changes, kinds
from tests.support import call, replaygate, row, write_policy, write_rows


@pytest.mark.parametrize(("setting", "strict", "loose", "word"), CASES)
def test_a_loosening_is_shown_with_an_example(setting, strict, loose, word):
    looser = [change for change in changes(strict, loose) if change.kind == "looser" and change.example]
    shown = [
        each.example.row() for each in looser if each.setting.startswith(setting.removesuffix(".traces"))
    ]
    assert word in json.dumps(shown)
    assert "tighter" in kinds(loose, strict)
    assert changes(strict, strict) == changes(loose, loose) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (paths(no_read=["**/.env"]), paths(deny=["**/.env"])),
        (tables(allow=["shop.*"]), tables(allow=["shop.orders"])),
        (tables(), tables(deny=["staff"])),
        (waived(traces="old-*"), waived(trace="old-1")),
    ],
)
def test_a_tightening_is_no_loosening(old, new):
    assert kinds(old, new) == {"tighter"}


def test_likely_expansions_let_something_through_both_when_set_and_when_dropped():
    unknown, likely = (paths(no_delete=["."]) | commands(expansions=each) for each in ("unknown", "likely"))
    for old, new, word in ((likely, unknown, "$(pwd)"), (unknown, likely, "$(echo true)")):
        (change,) = [each for each in changes(old, new) if each.kind == "looser"]
        assert change.setting == "commands.expansions"
        assert word in json.dumps(change.example.row())


def test_coverage_counts_each_entry(tmp_path):
    policy = write_policy(
        tmp_path / "policy.json",
        personal_data={"kinds": ["email", "iban"]},
        secrets={"results": True, "replies": True},
        waivers=[{"traces": "t*", "code": "personal_data", "reason": "Known."}],
        **paths(no_read=["**/.env"], no_write=["/data/**"], write_tools=["save"]),
        **tables(allow=["orders"], deny=["staff"]),
    )
    arguments = {"path": "/data/a", "query": "SELECT * FROM staff, orders", "to": "ann@example.com"}
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("save", arguments, result="<secret:jwt:1>"))])
    run = replaygate("policy", "coverage", rows, "--policy", policy, "--format", "json")
    assert {entry["entry"] for entry in json.loads(run.out)["entries"] if not entry["exercised"]} == {
        "personal_data.kinds[iban]",
        "secrets.replies",
        "paths.no_read[**/.env]",
        "sql.tables.allow",
        "sql.allow",
    }
