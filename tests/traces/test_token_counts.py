import pytest

from replaygate.model.trace import Usage
from tests.traces.reading import trace_of
from tests.traces.writers import assistant, user

COUNTS = {"done": True, "prompt_eval_count": 10, "eval_count": 5}
CALLING = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "pay", "arguments": {}}}]}
REPLY = {"model": "m", "created_at": "2026-01-01T10:00:00.1Z", "message": CALLING} | COUNTS


@pytest.mark.parametrize(
    "records",
    [
        [REPLY],
        [{"request": {"model": "m", "messages": [user("Go")]}, "response": REPLY}],
        [{"model": "m", "message": CALLING, "done": False}, REPLY | {"message": assistant("")}],
        [
            [
                {
                    "type": "ai",
                    "usage_metadata": {"input_tokens": 10, "output_tokens": 5},
                    "content": "Hi",
                    "response_metadata": REPLY | {"message": assistant("")},
                }
            ]
        ],
    ],
)
def test_ollama_s_counts_are_taken_once(records):
    assert trace_of(*records).usage == Usage(10, 5)


@pytest.mark.parametrize(("count", "expected"), [("12", Usage(12, 0)), ("-1", None), ("9" * 5000, None)])
def test_a_count_may_be_text(count, expected):
    reply = {"choices": [{"message": CALLING}], "usage": {"prompt_tokens": count}}
    event = {"id": "1", "timestamp": "t", "type": "gemini", "content": "Hi", "tokens": {"input": count}}
    assert trace_of(reply).usage == trace_of(event).usage == expected


@pytest.mark.parametrize(("turn", "expected"), [(2.0, 2), ("2", 2), ("0", None), (1.5, None), (True, None)])
def test_a_turn_is_spelled_as_a_count_is(turn, expected):
    row = {"id": "r", "candidate": {"tool_calls": [{"name": "pay", "arguments": {}, "turn": turn}]}}
    assert trace_of(row).calls[0].turn == expected
