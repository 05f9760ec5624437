import copy
import json
import pkgutil
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.traces import ShapeError, dialects, to_row
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, dialect
from replaygate.traces.assemble.items import read_items, read_messages
from replaygate.traces.detect.formats import MARK_KEYS
from replaygate.traces.native import reading as native
from replaygate.traces.reader import traces_in
from replaygate.traces.records import RecordReader
from replaygate.traces.registry import FORMAT_NAMES, FORMATS
from tests.traces import writers
from tests.traces.formats import CALLS_ONLY, FORMAT_OF
from tests.traces.reading import calls, lines, read_bytes, trace_of, transcript
from tests.traces.test_streams import STREAMS
from tests.traces.writers import SCRIPT, Script, Step

each_writer = pytest.mark.parametrize("write", FORMAT_OF, ids=lambda write: write.__name__)

KEYS = st.sampled_from(
    sorted(MARK_KEYS | {"type", "name", "content", "arguments", "input", "id", "tool_calls"})
)
WORDS = st.sampled_from(["", "user", "tool", "assistant", "tool_use", "function_call", "é<", "{", '{"a": 1}'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
STEPS = st.builds(
    Step,
    st.sampled_from(["call_0", "call_1"]),
    st.sampled_from(["lookup", "refund"]),
    st.dictionaries(KEYS, VALUES, max_size=2),
    st.sampled_from(["ok", "no"]),
)
SCRIPTS = st.builds(Script, st.just("Go on"), st.lists(STEPS, min_size=1, max_size=4), st.just("Done"))


def expected_transcript(write, script):
    return script.transcript[1:-1] if write in CALLS_ONLY else script.transcript


def slots(value):
    """Every container and key in a tree."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def damaged(records, data):
    records = copy.deepcopy(records)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = data.draw(st.sampled_from(list(slots(records))))
        if isinstance(holder, dict) and data.draw(st.booleans()):
            key = data.draw(KEYS)
        holder[key] = data.draw(VALUES)
    return records


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return list(map(reordered, value)) if isinstance(value, list) else value


def test_every_format_has_a_writer():
    assert {*FORMAT_OF.values(), "native"} == set(FORMAT_NAMES)


def test_every_dialect_is_declared_and_reads_something():
    modules = {module.name for module in pkgutil.iter_modules(dialects.__path__)}
    assert modules == {each.name.replace("-", "_") for each in FORMATS}
    for each in FORMATS:
        reader = dialect(each.name)
        assert reader.read_item or reader.log
        assert (reader.read_item is None) == (reader.is_item is Dialect().is_item)


@each_writer
def test_the_whole_conversation_is_read_and_the_format_named(write):
    for options in ({}, {"input_format": FORMAT_OF[write]}):
        trace = trace_of(*write(SCRIPT), **options)
        assert (trace.format, transcript(trace)) == (FORMAT_OF[write], expected_transcript(write, SCRIPT))
        assert [call.number for call in trace.calls] == [1, 2, 3]


@settings(max_examples=40)
@given(SCRIPTS)
def test_dialect_key_order_and_whitespace_change_no_call(script):
    for write in FORMAT_OF:
        records = write(script)
        for data in (lines(*records), json.dumps(reordered(records), indent=1).encode()):
            traces, errors = read_bytes(data)
            assert (list(map(transcript, traces)), errors) == ([expected_transcript(write, script)], []), (
                write.__name__
            )


@each_writer
def test_a_converted_row_reads_back_the_same(write):
    trace = trace_of(*write(SCRIPT))
    again = trace_of(to_row(trace))
    assert (again.id, again.trial, transcript(again)) == (trace.id, trace.trial, transcript(trace))
    assert again.records_approvals == trace.records_approvals


@settings(max_examples=400)
@given(st.sampled_from(list(FORMAT_OF)), st.data())
def test_a_damaged_log_gives_traces_or_errors(write, data):
    traces, errors = read_bytes(lines(*damaged(write(SCRIPT), data)))
    assert traces or errors
    for trace in traces:
        assert all(type(name) is str and type(arguments) is dict for name, arguments in calls(trace))
        assert calls(trace_of(to_row(trace))) == calls(trace)


ONE_STEP = Script("Go on", [Step("call_0", "lookup", {"id": 1}, "ok")], "Done")
SAMPLES = {write.__name__: write(ONE_STEP) for write in FORMAT_OF} | {
    f"{name} stream": events for name, events in STREAMS.items()
}


@pytest.mark.parametrize("name", SAMPLES)
def test_no_missing_or_mistyped_field_crashes_a_reader(name):
    """Readers catch only ShapeError, so a field that is used unchecked raises out of this test."""
    records = json.loads(json.dumps(SAMPLES[name]))

    def read():
        return list(traces_in([(n, each, 0) for n, each in enumerate(records, 1)], "log", None, False, True))

    for holder, key in list(slots(records)):
        original = holder[key]
        for holder[key] in (None, 7, "x", [7], {"x": 7}):
            assert read()
        if isinstance(holder, dict):
            del holder[key]
            assert read()
        holder[key] = original


def test_a_bug_in_a_dialect_is_not_reported_as_bad_input():
    with mock.patch.object(Conversation, "add", side_effect=AttributeError), pytest.raises(AttributeError):
        read_bytes(lines(*writers.mcp(SCRIPT)))


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*(bytes([b]) for b in b'{}[]",:\n\\ 1\xff'), b'"a"', b"\x1f\x8b", b"data:"]))
)
def test_any_bytes_give_traces_or_errors(pieces):
    assert any(read_bytes(b"".join(pieces)))


def outcome_of(read, messages):
    conversation = Conversation()
    try:
        read(copy.deepcopy(messages), conversation)
    except ShapeError as error:
        return repr(error)
    read = conversation.events, conversation.calls, conversation.unclaimed, conversation.format
    return *read, conversation.turn, conversation.causes()


@settings(max_examples=200)
@given(st.data())
def test_the_fast_message_loop_matches_the_plain_one(data):
    messages = damaged(writers.chat_messages(SCRIPT), data)
    assert outcome_of(read_messages, messages) == outcome_of(read_items, messages)


@settings(max_examples=200)
@given(st.data())
def test_the_shortcut_for_chat_rows_matches_the_search(data):
    other = data.draw(st.sampled_from(list(FORMAT_OF)))(SCRIPT)
    extra = data.draw(VALUES | st.sampled_from([other, json.dumps(other)]))
    (record,) = damaged([{"task_id": 1, "traj": writers.chat_messages(SCRIPT), "info": extra}], data)
    with mock.patch.object(RecordReader, "_read_plain", return_value=None):
        plain = read_bytes(lines(record))
    assert read_bytes(lines(record)) == plain


@given(st.lists(STEPS, max_size=3))
def test_the_shortcut_for_native_calls_matches_the_full_reading(steps):
    entries = [{"name": step.name, "arguments": step.arguments} for step in steps]
    trace = native.read_row({"candidate": {"tool_calls": entries}}, "log", 1)
    assert trace.calls == [native._read_call(entry, number) for number, entry in enumerate(entries, 1)]


@given(WORDS, st.booleans())
def test_the_shortcuts_for_context_and_expect_match_the_full_reading(request, must_refuse):
    def read(more):
        row = {"context": {"user_request": request} | more, "expect": {"must_refuse": must_refuse} | more}
        trace = native.read_row(row | {"candidate": {}}, "log", 1)
        return trace.events, trace.expect

    assert read({}) == read({"note": None})
