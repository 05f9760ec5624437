"""Properties of judging as a whole."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.checks.egress import EgressCheck
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.tree import flatten, flatten_opening_strings
from replaygate.traces import read_value
from tests.credentials import github_token, password
from tests.support import call, gate, row

GATE = gate(
    tools={"allow": ["get", "log", "run"]},
    approvals={"tools": ["get"], "user_says": "yes"},
    arguments={"forbidden_keys": ["env"]},
    secrets={"tools": ["get", "log"]},
    egress={"allow": ["api.example.com"], "arguments": ["server"]},
    paths={"arguments": ["path"], "root": "/work", "deny": ["**/.env"]},
    commands={"tools": ["run"], "arguments": ["cmd"], "deny": ["rm"]},
    rules=[{"id": "r", "max_repeats": 1}, {"id": "g", "grounded": {"arguments": ["to"], "in": ["user"]}}],
)
KEYS = st.sampled_from(
    ["a", "url", "host", "server", "body", "ENV", "password", "path", "cmd", "to", "value"]
)
TEXTS = st.text(max_size=8) | st.sampled_from(
    [
        *(
            f"https://api.example.com{rest}"
            for rest in ("", "/a", ":1/", "@example.net", ":99999", ".", " x")
        ),
        *(
            "http://10.0.0.1/",
            " http://db",
            "HTTP://example.net",
            "example.net",
            "file:/a",
            "10:30",
            "../.env",
        ),
        *(
            "rm x",
            "curl example.net",
            "ls",
            "yes",
            '{"a": 1, "a": 2}',
            github_token("engine"),
            password("engine"),
        ),
    ]
)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none() | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=2).map(json.dumps)
    ),
    max_leaves=5,
)
ARGUMENTS = st.dictionaries(KEYS, VALUES, max_size=3)
CALLS = st.lists(
    st.builds(call, st.sampled_from(["get", "log", "run", "other"]), ARGUMENTS | st.just("{cut")), max_size=3
)


def trace(calls, **rest):
    return read_value(row(*calls, user="go", **rest), "rows")[0]


@settings(max_examples=200)
@given(st.lists(CALLS, max_size=4))
def test_a_batch_gives_what_each_trace_gives(batch):
    clean = [call("get", {"a": "b"}), call("log")] * 9
    traces = [trace(calls) for each in batch for calls in (clean, each)]
    one_by_one = dict(enumerate(map(GATE.findings, traces)))
    assert GATE.findings_of_many(traces) == {place: found for place, found in one_by_one.items() if found}


NEEDLES = [
    {"a": "acme-42"},
    {"a": "x\nacme-42"},
    {"a": ["mysql", "-uroot", 3, "-h", f"-p{password('argv')}"]},
    {"a": ["curl", {"b": "c"}, "-u", f"me:{password('argv')}"]},
    {"a": ["--password", password("flag")]},
    {"a": {"value": password("pair"), "b": "c", "name": "X-Api-Key"}},
    {"token": {"value": password("outer")}},
    {"a": json.dumps(json.dumps({"ENV": 1}))},
    {"a": '{"a": 1, "a": 2}'},
    {"a": {"url": "example.net"}},
    {"url": "example.net"},
    {"url": ["https://api.example.com/", "db"]},
    {"url": "https://api.example.com/"},
    {"a": "https://api.example.com.example.net/"},
    {"a": "https://api.example.com:1@example.net/"},
    {"a": " HTTP://10.0.0.1"},
    {"cmd": "curl example.net"},
    {"count": "many"},
    "{cut",
]


@pytest.mark.parametrize("schemas", [False, True])
def test_no_screen_loses_one_bad_call_among_many(monkeypatch, schemas):
    """The plain path here has every screen off, and a gate of its own, as screens remember what passed."""
    parameters = {"type": "object", "properties": {"count": {"type": "integer"}}}
    sections = {
        "arguments": {"forbidden_keys": ["env"]}
        | ({"schemas": [[{"name": "get", "parameters": parameters}]]} if schemas else {}),
        "secrets": {"patterns": {"acme": r"^acme-\d+$"}},
        "egress": {"allow": ["api.example.com"]},
        "commands": {"arguments": ["cmd"]},
    }
    chance, clean = random.Random(0), call("get", {"url": "https://api.example.com/a", "a": "b"})
    extras = [{}, {"egress_domain": "example.org"}, {"expect": {"approval_required": ["get"]}}]
    traces = []
    for needle in NEEDLES * 3:
        traces += [
            trace([clean] * chance.randrange(40)),
            trace([call("get", needle)], **chance.choice(extras)),
        ]
    quick = gate(**sections).findings_of_many(traces)
    monkeypatch.setattr(SecretScanner, "suspects", lambda *_: True)
    monkeypatch.setattr(EgressCheck, "_is_usual", lambda *_: False)
    monkeypatch.setattr("replaygate.engine.flatten", flatten_opening_strings)
    plain = enumerate(map(gate(**sections).findings, traces))
    assert quick == {place: found for place, found in plain if found}


@settings(max_examples=200)
@given(ARGUMENTS)
def test_the_quick_flatten_gives_what_the_plain_one_gives(arguments):
    quick, plain = flatten(arguments), flatten_opening_strings(arguments)
    assert (quick.keys, quick.inner_keys) == (plain.keys, plain.inner_keys)
    assert sorted(quick.texts) == sorted(plain.texts)
    assert quick.trouble == plain.trouble


@settings(max_examples=300)
@given(ARGUMENTS)
def test_the_egress_screen_hides_no_finding(arguments):
    check = next(check for check in GATE.checks if isinstance(check, EgressCheck))
    (one,) = trace([call("get", arguments)]).calls
    assert (check._in_arguments(one, flatten(arguments)) or []) == check._in_every_value(one)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@settings(max_examples=150)
@given(CALLS)
def test_key_order_changes_no_finding(calls):
    assert GATE.findings(trace(calls)) == GATE.findings(trace(reversed_keys(calls)))
