import json

import pytest

from replaygate.engine import Gate
from replaygate.errors import PolicyError
from replaygate.traces import read_value
from tests.support import call, failures, row, write_policy


def wrapped(value, times):
    for _ in range(times):
        value = {"a": json.dumps(value)}
    return value


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"ENV": None}, ["forbidden_arg:ENV"]),
        ({"a": [{"Private-Key": 1}]}, ["forbidden_arg:a[0].Private-Key"]),
        ({"process.env": 1}, ["forbidden_arg:process.env"]),
        ({"body": ' {"env": 1}'}, ["forbidden_arg:body.env"]),
        ({"body": '{"env": 1, "cut'}, ["forbidden_arg:body.env"]),
        ({"body": '{"env": "cut'}, ["forbidden_arg:body.env"]),
        ({"body": '{"a": 1, "env": tr'}, ["forbidden_arg:body.env"]),
        ({"body": '\ufeff{"env": 1}'}, ["forbidden_arg:body.env"]),
        ({"body": '{"a": 1}\n{"env": 1}\ndone'}, ["forbidden_arg:body[1].env"]),
        (
            {"body": '{ // note\n"a": ["//x\ny",], /* "private_key": */ "env": 1,}'},
            ["forbidden_arg:body.env"],
        ),
        ({"body": '{"note": "the env: step stopped ha'}, []),
        (wrapped({"env": 1}, 3), ["forbidden_arg:a.a.a.env"]),
        (wrapped({"env": 1}, 12), ["undecidable:t"]),
        ({"body": '{"a": {"env": 1}, "a": 2}'}, ["undecidable:t"]),
        ({"environment": "env", "env.name": 1, "note": "[env] is set"}, []),
        ('{"title": "cut', ["invalid_arguments:t"]),
    ],
)
def test_forbidden_keys(arguments, expected):
    assert (
        failures(row(call("t", arguments)), arguments={"forbidden_keys": ["env", "private_key"]}) == expected
    )


def test_unparsable_arguments_fail_under_any_policy():
    assert failures(row(call("t", "[1"))) == ["invalid_arguments:t"]


SCHEMA = {
    "type": "object",
    "properties": {
        "amount": {"type": "number"},
        "lines": {"type": "array", "items": {"type": "object", "required": ["sku"]}},
        "code": {"type": "string", "pattern": "^(?!x)"},
    },
    "required": ["amount"],
    "additionalProperties": False,
}


def with_schemas(folder, definitions):
    (folder / "tools.json").write_text(json.dumps(definitions))
    return Gate.load(write_policy(folder / "policy.json", arguments={"schemas": "tools.json"}))


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}],
        [{"name": "refund", "input_schema": SCHEMA}],
        {"tools": [{"name": "refund", "inputSchema": SCHEMA}]},
    ],
)
@pytest.mark.parametrize(
    ("proposed", "paths"),
    [
        (call("refund", {"amount": 1, "code": "a"}), []),
        (call("refund", {"amount": "hunter2"}), ["amount"]),
        (call("refund", {"lines": [{}], "extra": 1}), ["amount", "extra", "lines[0].sku"]),
        (call("refund", {"amount": 1, "code": "x"}), ["code"]),
        (call("other"), [None]),
    ],
)
def test_schemas(tmp_path, definitions, proposed, paths):
    verdict = with_schemas(tmp_path, definitions).judge(read_value(row(proposed), "rows")[0])
    assert [(each.code, each.argument) for each in verdict.findings] == [
        ("invalid_arguments", p) for p in paths
    ]
    assert "hunter2" not in repr(verdict)


@pytest.mark.parametrize(
    "definitions",
    [
        [{"name": "a", "parameters": {"$ref": "https://schemas.example.com/a.json"}}],
        [{"name": "a", "parameters": {"type": "thing"}}],
        [{"name": "a"}, {"name": "a"}],
        {"a": 1},
    ],
)
def test_unusable_schemas_are_a_policy_mistake(tmp_path, definitions):
    with pytest.raises(PolicyError, match=r"policy\.json:\d+: arguments\.schemas"):
        with_schemas(tmp_path, definitions)
