import random

from replaygate.traces.detect.signs import find_signs, item_announces_calls, may_show_signs

QUIET_KEYS = "role id model usage name tool function type type kind content result description".split()
QUIET_KEYS += "stop_reason finish_reason delta data call_id input_tokens expected steps command".split()
LOUD_KEYS = (
    "arguments args tool_input toolInput tool_args input parameters params tool_calls tool_use".split()
)
LOUD_KEYS += (
    "span_id attributes tool.name tool_use_id toolCallId webSearchQueries executed_tools recipient".split()
)
LOUD_KEYS += "tool_name_0 tool_args_0 toolsCalled action observation invocationInput ai_tool json".split()
TEXTS = "a message assistant end_turn tool TOOL tool_use function_call tool_result tool_calls".split()
TEXTS += ["", "ToolCall(name='a')", "{'type': 'tool_use'}", "a" * 200 + "_tool_call"]


def value(rng, depth=0):
    if depth and rng.random() < 0.4 * depth:
        return rng.choice([*TEXTS, None, 0, 7, True, [], ["tool_calls"], [{"name": "a", "args": {}}]])
    keys = (rng.choice(LOUD_KEYS if rng.random() < 0.1 else QUIET_KEYS) for _ in range(rng.randint(0, 4)))
    return {key: value(rng, depth + 1) for key in keys}


def test_a_value_that_is_cleared_shows_no_sign():
    rng = random.Random(1)
    cases = [(value(rng), rng.choice(["", "", "", "tool_calls", "tool_use", "a"])) for _ in range(20_000)]
    cleared = [case for case in cases if not may_show_signs(*case)]
    assert 5000 < len(cleared) < 15_000
    assert [case for case in cleared if list(find_signs(*case))] == []


def test_a_finish_reason_is_found_inside_an_event():
    assert item_announces_calls({"data": {"delta": {"stop_reason": "tool_use"}}})
    assert not item_announces_calls({"input": {"stop_reason": "tool_use"}})
