"""`when` and `severity` in `policy diff` and `policy coverage`."""

import json

import pytest

from tests.review.helpers import changes, kinds
from tests.support import call, replaygate, row, write_policy, write_rows


def rule(**settings):
    return {"rules": [{"id": "r", "tools": ["pay"]} | settings]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, rule(max_calls=1, severity="warn")),
        (rule(max_calls=1, severity="warn"), {}),
        (rule(max_calls=1, severity="warn"), rule(max_calls=9, severity="warn")),
    ],
)
def test_a_rule_that_only_warns_alters_no_verdict(old, new):
    assert kinds(old, new) == {"reworded"}


def test_a_narrower_when_is_shown_by_an_example():
    (change,) = changes(*(rule(needs_approval=True, when=f"args.n > {n}") for n in (100, 500)))
    assert (change.kind, change.example.calls[0].arguments) == ("looser", {"n": 101})


def test_a_when_that_cannot_be_compared_is_unclassified():
    assert kinds(*(rule(max_calls=0, when=f"agent == '{name}'") for name in "ab")) == {"unclassified"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rule(max_repeats=2), rule(max_repeats={"limit": 2})),
        (rule(max_calls=0), rule(max_calls=0, severity="error")),
        (rule(max_calls=0, when="args.n>1"), rule(max_calls=0, when="args.n > 1")),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(("amount", "counts"), [(1, (0, 0)), (200, (1, 1))])
def test_a_rule_is_reached_only_where_its_when_holds(tmp_path, amount, counts):
    policy = write_policy(
        tmp_path / "p.json", **rule(needs_approval=True, when="args.n > 100", severity="warn")
    )
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("pay", {"n": amount}))])
    report = json.loads(replaygate("policy", "coverage", rows, "--policy", policy, "--format", "json").out)
    (entry,) = (each for each in report["entries"] if each["entry"] == "rules.r")
    assert (entry["reached"], entry["tripped"]) == counts


def test_an_example_keeps_the_other_rules_and_still_shows_the_change():
    others = [
        {"id": "look", "tools": ["pay"], "only_after": {"tools": ["look"]}},
        {"id": "mail", "tools": ["pay"], "followed_by": {"tools": ["mail"]}},
        {"id": "budget", "max_tokens": 10},
    ]
    old, new = (rule(needs_approval=True, when=f"args.n > {n}")["rules"] + others for n in (100, 500))
    (change,) = changes({"rules": old}, {"rules": new})
    assert [each.name for each in change.example.calls] == ["look", "pay", "mail"]
