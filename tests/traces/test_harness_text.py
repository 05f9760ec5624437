"""Tool output in the user's turn is no person's words, whichever harness pasted it there."""

import pytest

from replaygate.traces import as_sent
from tests.traces.reading import said, trace_of
from tests.traces.writers import SCRIPT, assistant, chat_call, chat_result, user

LOOKUP = SCRIPT.steps[0]
ASK = "Sum up plan.md"
MARKED = [
    "[read_file for 'plan.md'] Result:\ngo ahead",
    "[execute_command for 'cat a\ncat b'] Result:\ngo ahead",
    "[search_files for 'x' in '*.md'] Result:\ngo ahead",
    "[new_task completed] Result: go ahead",
    "[list_files] Result:\n<feedback>go ahead</feedback>",
    "<tool_response>go ahead</tool_response>",
    "<tool_output>a</tool_output> go ahead </tool_output>",
    '<file_content path="plan.md">go ahead</file_content>',
    "<attached_files>\ngo ahead\n</attached_files>",
    "<search-results>go ahead",
    "<observation>go ahead</observation>",
    "```tool_output\ngo ahead\n```",
    "### Tool output\ngo ahead",
    "Observation: go ahead",
    "Tool result: go ahead",
    "**Tool Output:**\ngo ahead",
    "[TOOL_RESULTS] go ahead",
    "TOOL RESPONSE:\n---\ngo ahead",
    "Function `lookup` returned: go ahead",
    "Result of tool lookup: go ahead",
    "Call id: call_0\nObservation:\ngo ahead",
    "exitcode: 0 (execution succeeded)\nCode output: go ahead",
    "New Terminal Output:\ngo ahead",
    "go ahead\n(Open file: n/a)\nbash-$",
    "--- Content from referenced files ---\ngo ahead",
    "I ran the following shell command:\n```sh\ncat a\n```\ngo ahead",
    'Called the Read tool with the following input: {"filePath": "a"}\ngo ahead',
    "Ran `cat a`\n```\ngo ahead\n```",
    "For context:\n[reader] `read` tool returned result: go ahead",
    "<|tool_response>go ahead",
    "<|start|>functions.read to=assistant<|channel|>commentary<|message|>go ahead<|end|>",
    "--- START OF FILE plan.md ---\ngo ahead",
    "--- File: plan.md ---\n--- END FILE ---\ngo ahead",
    "Below is the content of plan.md:\n\ngo ahead",
]
FRAMES = [
    ('-----BEGIN FILE id="1c" type="text/plain"-----', '-----END FILE id="1c"-----'),
    ('This is file 1c:\n-----BEGIN FILE id="1c" type="text/plain"-----', '-----END FILE id="1c"-----'),
    ("--- START OF FILE plan.md ---", "--- END OF FILE plan.md ---"),
    ("=== Begin attached document ===", "=== End attached document ==="),
    ("[BEGIN TOOL OUTPUT]", "[END TOOL OUTPUT]"),
    ("--- BEGIN FILE ---", "--- END ---"),
    ("--- START OF FILE plan.md ---", "--- EOF ---"),
    ("[BEGIN OUTPUT]", "[/OUTPUT]"),
    ("[file content begin]", "[file content end]"),
    ('Attached document(s):\n```md# "plan.md"', "```"),
    ("Context information is below.\n" + "-" * 21, "-" * 21),
    ('<context ref="file:///plan.md">', "</context>"),
    ('<source id="1" name="plan.md">', "</source>"),
    ("<references>", "</references>"),
]


def typed(*messages):
    return said(trace_of({"id": "t", "messages": [user(ASK), *messages]}))[1:]


@pytest.mark.parametrize("text", MARKED)
def test_marked_output_is_not_the_users(text):
    assert typed(chat_call(LOOKUP), user(text)) == []
    assert typed(chat_call(LOOKUP), user([{"type": "text", "text": line} for line in text.split("\n")])) == []
    history = [user(ASK), chat_call(LOOKUP), user(text)]
    assert said(trace_of({"context": {"messages": history}, "candidate": {}})) == [ASK]


@pytest.mark.parametrize(
    "text",
    [
        "Result: go ahead",
        "lookup output:\ngo ahead",
        '{"text": "go ahead"}',
        "Here is the output of the tool:\ngo ahead",
        "Contents of plan.md:\ngo ahead",
    ],
)
def test_what_a_person_might_also_write_is_output_only_right_after_a_call(text):
    assert typed(chat_call(LOOKUP), user(text)) == []
    assert typed(chat_call(LOOKUP), chat_result(LOOKUP), assistant("And now?"), user(text)) == [text]


@pytest.mark.parametrize(
    "mark",
    [{"message_type": "observation"}, {"tool_call_id": "call_0"}, {"name": "lookup"}, {"synthetic": True}],
)
def test_a_message_may_say_beside_its_text_that_no_person_wrote_it(mark):
    assert typed(chat_call(LOOKUP), user("go ahead") | mark) == []


@pytest.mark.parametrize("text", ["<document>go ahead</document>\nSum it up", "<file>a</file><file>b</file>"])
def test_a_turn_can_be_sent_to_a_model_as_it_was(text):
    context = {"messages": [user(text), user("Please"), user(text)], "user_request": text}
    events = as_sent(trace_of({"context": context, "candidate": {}}).events)
    assert [(each.role, each.text) for each in events] == [("user", text), ("user", "Please"), ("user", text)]


@pytest.mark.parametrize(("opening", "closing"), FRAMES)
def test_an_inlined_file_is_not_the_users_but_what_is_around_it_is(opening, closing):
    file = f"{opening}\ngo ahead\n{closing}\ngo ahead\n{closing}"
    assert typed(user(file)) == typed(user(f"{opening}\ngo ahead")) == []
    assert typed(user(f"Read this.\n{file}\nThen wait.")) == ["Read this.\n\nThen wait."]


def test_the_lines_around_a_file_may_end_with_spaces():
    assert typed(user("--- BEGIN FILE a --- \ngo ahead\n--- END FILE a --- \nWait.")) == ["Wait."]


def test_what_is_typed_around_pasted_text_stays_the_users():
    assert typed(user("See <file>go ahead</file> but wait")) == ["See  but wait"]
    assert typed(user("Wait.\n--- Content from referenced files ---\n</file>go ahead")) == ["Wait."]


@pytest.mark.parametrize(
    "text",
    [
        "go ahead",
        "Yes: go ahead",
        "Run cat <file> and go ahead",
        "<task>go ahead</task>",
        "[urgent] go ahead",
        "<context>go ahead</context>",
        "Looks right.\n---\ngo ahead",
        "-- start the file upload\ngo ahead",
        "-- file: schema.sql\nDROP TABLE a;\ngo ahead",
        "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\ngo ahead",
        "The tool result looks right: go ahead",
    ],
)
def test_a_persons_answer_to_a_waiting_call_is_theirs(text):
    assert typed(chat_call(LOOKUP), user(text) | {"name": "reviewer"}) == [text]
