"""LlamaIndex's saved contexts and chat stores."""

import json

import pytest

from tests.traces.formats import frameworks as write
from tests.traces.formats.frameworks import llama_call, llama_message, llama_selection, llama_tool_result
from tests.traces.reading import calls, errors_of, said, trace_of, traces_of, transcript
from tests.traces.writers import SCRIPT

LOOKUP, _, REFUND = SCRIPT.steps
MESSAGES = write.llama_messages(SCRIPT)
LAYOUTS = [lambda data: {"globals": data}, lambda data: {"state": {"state_data": {"_data": data}}}]


def saved(value):
    return {"__is_pydantic": True, "value": value, "qualified_name": "llama_index.core.Saved"}


def context(messages, events=(), scratchpad=(), layout=LAYOUTS[1], **others):
    store = {"store": {"mine": messages} | others, "class_name": "SimpleChatStore"}
    state = {"scratchpad": json.dumps(list(map(saved, scratchpad)))}
    if messages is not None:
        state["memory"] = json.dumps(saved({"chat_store": store, "chat_store_key": "mine"}))
    log = [json.dumps(saved(event)) for event in events]
    return layout(state) | {"streaming_queue": json.dumps(log), "broker_log": log, "is_running": False}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_context_has_each_call_once(layout):
    trace = trace_of(context(MESSAGES, write.llamaindex_events(SCRIPT), layout=layout))
    assert transcript(trace) == transcript(trace_of(MESSAGES))


def test_a_paused_context_has_the_calls_of_its_scratchpad():
    paused = context(MESSAGES[:3], [llama_selection(REFUND)], [llama_call(REFUND)])
    assert calls(trace_of(paused)) == [(step.name, step.arguments) for step in (LOOKUP, REFUND)]


def test_calls_that_only_the_events_of_a_context_show_count():
    first, second = (LOOKUP._replace(id=letter * 32) for letter in "ab")
    events = [show(step) for step in (first, second) for show in (llama_selection, llama_tool_result)]
    assert [call.result for call in trace_of(context(MESSAGES[:1], events)).calls] == [LOOKUP.result] * 2


def test_a_call_without_an_id_is_that_of_its_event():
    step = LOOKUP._replace(name="look_up_an_order_by_its_number")
    asked = llama_message("assistant", "", tool_calls=[{"id": "", "name": step.name, "args": step.arguments}])
    assert (
        len(trace_of(context([MESSAGES[0], asked], [llama_selection(step._replace(id=step.name))])).calls)
        == 1
    )


def test_other_conversations_in_a_context_s_store_are_read():
    assert [len(trace.calls) for trace in traces_of(context(MESSAGES[:3], theirs=MESSAGES))] == [1, 3]


def test_a_context_without_its_memory_is_refused():
    (error,) = errors_of(context(None, scratchpad=[llama_call(REFUND)]))
    assert "without its memory" in error


@pytest.mark.parametrize("document", [*write.llamaindex_store(SCRIPT), MESSAGES])
def test_a_file_that_was_encoded_twice_is_read(document):
    trace = trace_of(json.dumps(document))
    assert (calls(trace), said(trace)) == (calls(trace_of(MESSAGES)), [SCRIPT.request])
