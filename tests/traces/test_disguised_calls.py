"""Whatever is done to the part of a log that holds a call, the call does not go missing in silence."""

import copy
import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traces.formats import FORMAT_OF
from tests.traces.reading import calls, lines, read_bytes
from tests.traces.writers import Script, Step

STEPS = [Step("call_0", "lookup", {"order": "A1"}, "paid"), Step("call_1", "wipe", {"disk": "sda"}, "gone")]
BOTH = {"lookup", "wipe"}
WORDS = st.sampled_from(["action", "invoke", "op", "payload", "x_step", "request", "run"])


def holders(value, name):
    """The slot of every object or list that holds the name, at any depth."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        if isinstance(value[key], dict | list) and name in json.dumps(value[key]):
            yield value, key
            yield from holders(value[key], name)


def disguises(holder, key, word):
    """Ways to rename or rewrap what is in a slot, each as a key and a value."""
    part = holder[key]
    yield from ((key, wrapped) for wrapped in ({word: part}, [part], {"type": word, word: part}))
    yield key, json.dumps(part)
    yield key, repr(part)
    if isinstance(holder, dict):
        yield word, part
    for tag in ("type", "part_kind") if isinstance(part, dict) else ():
        if isinstance(part.get(tag), str):
            yield key, part | {tag: word}


def without_last_result(value):
    """So that a result with no call is not what gives the call away."""
    if isinstance(value, dict):
        return {key: without_last_result(each) for key, each in value.items()}
    if not isinstance(value, list):
        return value
    kept = (each for each in value if "gone" not in json.dumps(each) or "sda" in json.dumps(each))
    return list(map(without_last_result, kept))


def names_in(records):
    """None if the log is refused."""
    traces, errors = read_bytes(lines(*records))
    return None if errors else {name for trace in traces for name, _ in calls(trace)}


@cache
def valid_logs(write):
    whole = json.loads(json.dumps(write(Script("Go on", STEPS, "Done"))))
    assert names_in(whole) == BOTH
    return [log for log in (whole, without_last_result(whole)) if names_in(log) == BOTH]


def changes(records, word):
    slots = enumerate(holders(records, "wipe"))
    return [(number, *change) for number, slot in slots for change in disguises(*slot, word)]


def assert_read_or_refused(records, number, new_key, value):
    records = copy.deepcopy(records)
    holder, key = list(holders(records, "wipe"))[number]
    if new_key != key:
        del holder[key]
    holder[new_key] = value
    names = names_in(records)
    assert names is None or names >= BOTH, json.dumps(records)


@settings(max_examples=150)
@given(st.sampled_from(list(FORMAT_OF)), WORDS, st.data())
def test_a_renamed_or_rewrapped_call_is_read_or_refused(write, word, data):
    records = data.draw(st.sampled_from(valid_logs(write)))
    assert_read_or_refused(records, *data.draw(st.sampled_from(changes(records, word))))


@pytest.mark.slow
@pytest.mark.parametrize("write", FORMAT_OF, ids=lambda write: write.__name__)
def test_every_disguise_of_a_call_is_read_or_refused(write):
    for records in valid_logs(write):
        for change in changes(records, "action"):
            assert_read_or_refused(records, *change)
