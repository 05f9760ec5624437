"""These fail when a release of jiter changes its messages or its depth limit."""

import pytest

from replaygate.inspectors.jsonfaults import json_fault
from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json


def fault_of(data):
    with pytest.raises(ValueError, match=" at line ") as raised:
        parse_json(data)
    return json_fault(raised.value)


def nested(depth):
    return b"[" * depth + b"1" + b"]" * depth


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (nested(MAX_DEPTH + 1), "too_deep"),
        (b'{"a": 1, "a": 2}', "duplicate_key"),
        (b'{"unicode recursion limit": 1, "unicode recursion limit": 2}', "duplicate_key"),
        (b"", "cut_short"),
        (b'{"a": [1', "cut_short"),
        (b'{"a": "b', "cut_short"),
        (b'{"a": "caf\xe9"}', "not_utf8"),
        (b"[1,]", "syntax"),
        (b"{} {}", "syntax"),
    ],
)
def test_each_kind_of_fault_is_recognised(data, kind):
    assert fault_of(data).kind == kind


def test_the_depth_limit_is_the_one_that_messages_name():
    assert parse_json(nested(MAX_DEPTH))


def test_the_position_is_split_from_the_cause():
    assert fault_of(b'{\n  "a": 1,\n  "b" 2\n}') == ("syntax", "expected `:`", 3, 7)
