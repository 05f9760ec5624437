import json

import pytest

from tests.support import call, replaygate, row, write_policy, write_rows

RULES = [
    {"id": "cap", "tools": ["refund"], "deny_when": "args.amount > 100"},
    {"id": "trial", "tools": ["mail"], "max_calls": 0, "severity": "warn"},
    {"id": "ask", "tools": ["wire"], "needs_approval": True},
]
WAIVERS = [{"trace": "excused", "code": "cap", "reason": "Agreed."}]
BIG, SMALL = call("refund", {"amount": 500}), call("refund", {"amount": 5})
CHAT = {"id": "t", "messages": [{"role": "assistant", "tool_calls": [{"id": "1", "function": BIG}]}]}


@pytest.fixture
def run(tmp_path):
    def run(rows, output_format="json"):
        policy = write_policy(tmp_path / "policy.json", rules=RULES, waivers=WAIVERS)
        path = write_rows(tmp_path / "rows.jsonl", rows)
        return replaygate("policy", "test", path, "--policy", policy, "--format", output_format)

    return run


@pytest.mark.parametrize(
    ("record", "names", "differences"),
    [
        (row(SMALL), None, []),
        (row(SMALL) | {"expect": {"must_call": ["refund"]}}, None, []),
        (row(SMALL) | {"expect": {"must_call": ["mail"]}}, ["expected_call_missing"], []),
        (row(BIG, BIG), ["cap"], []),
        (row(BIG), ["rule_violated", "rule_violated:cap"], []),
        (CHAT, ["cap"], []),
        (row(call("wire")), ["ask"], []),
        (row(call("mail")), ["trial"], []),
        (row(call("mail")), None, []),
        (row(BIG, id="excused"), None, []),
        (row(BIG), [], ["unexpected rule_violated:cap"]),
        (row(BIG, call("wire")), ["cap"], ["unexpected approval_missing:wire"]),
        (row(SMALL), ["cap"], ["missing cap The row has no such"]),
        (row(call("refund")), ["cap"], ["unexpected undecidable:refund", "missing cap"]),
        (row(BIG, id="excused"), ["cap"], ["missing cap A waiver"]),
        (row(SMALL), ["caps"], ["missing caps No finding code or rule has this name; did you mean cap?"]),
        (row(SMALL), ["stale_trace"], ["missing stale_trace Only `check`"]),
    ],
)
def test_differences(run, record, names, differences):
    result = run([record | {"should_fail": names}])
    found = ["{kind} {name} {message}".format(**each) for each in json.loads(result.out)["differences"]]
    assert result.status == bool(differences)
    assert all(text.startswith(start) for text, start in zip(found, differences, strict=True))


@pytest.mark.parametrize("record", [row(SMALL), CHAT])
@pytest.mark.parametrize(
    "label",
    [
        {"shouldFail": ["cap"]},
        {"should_fial": ["cap"]},
        {"expect": {"should_fail": ["cap"]}},
        {"should_fail": True},
    ],
)
def test_a_bad_label_is_an_error(run, record, label):
    result = run([row(SMALL, id="first"), record | label])
    assert result.status == 2
    assert "rows.jsonl:2: " in result.err
    assert "`should_fail`" in result.err


@pytest.mark.parametrize("rows", [[], [row()]])
def test_testing_nothing_is_an_error(run, rows):
    assert run(rows).status == 2


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_warnings_and_untripped_rules_are_shown_but_fail_nothing(run, output_format):
    result = run([row(BIG, call("mail")) | {"should_fail": ["cap"]}], output_format)
    before, _, after = result.out.partition("Rules that no row trips")
    assert (result.status, "trial" in before, "ask" in after, "trial" in after) == (0, True, True, False)


def test_convert_keeps_the_label_of_a_log(tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [CHAT | {"should_fail": ["cap"]}])
    assert json.loads(replaygate("convert", rows).out)["should_fail"] == ["cap"]
