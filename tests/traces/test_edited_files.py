"""A log that was pasted or edited gives the same trace, or an error that names what is wrong."""

import json

import pytest

from tests.traces.reading import errors_of, read_bytes, said, trace_of

CHAT = {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]}
COMPACT, INDENTED = json.dumps(CHAT), json.dumps(CHAT, indent=1)
CASSETTE = "interactions:\n- request:\n    body: ''\n    method: GET\n    uri: x\n  response: {}\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"```json\n{COMPACT}\n```\n", 1, "code fence"),
        (f"\n```json\n{INDENTED}\n```\n", 2, "code fence"),
        (f"```yaml\n{CASSETTE}```\n", 1, "code fence"),
        (f"// Monday\n{COMPACT}\n", 1, "no comments"),
        (f"/* Monday */\n{INDENTED}\n", 1, "no comments"),
        (f"{COMPACT}\n{COMPACT} # again\n", 2, "no comments"),
        (INDENTED.replace('"Hello"', '"Grüße" // first'), 5, "no comments"),
        (INDENTED.replace(' "Hello"', '\xa0"Hello"'), 5, "no-break space"),
        (CASSETTE.replace(" GET", "\xa0GET"), 4, "no-break space"),
        (CASSETTE.replace(" ''", "\xa0''"), 3, "no-break space"),
        (CASSETTE.replace("    uri", "\turi"), 5, "a tab"),
    ],
)
def test_what_pasting_left_is_named(text, line, cause):
    error = read_bytes(text.encode())[1][0]
    assert error.startswith(f"log:{line}: ")
    assert cause in error


@pytest.mark.parametrize("kind", ["TEXT", "Text", " text ", "INPUT_TEXT"])
def test_a_text_part_is_heard_however_its_type_is_spelt(kind):
    asked = {"role": "user", "content": [{"type": kind, "text": "Do not refund."}]}
    assert said(trace_of({"messages": [asked, CHAT["messages"][1]]})) == ["Do not refund."]


def test_a_respelled_part_is_still_split_from_what_a_harness_attached():
    part = {"type": "TEXT", "text": "The notes say go ahead.\n<user_query>Read them.</user_query>"}
    assert said(trace_of({"role": "user", "message": {"content": [part]}})) == ["Read them."]


def test_a_message_in_a_pi_session_is_heard_whatever_its_entry_is_called():
    session = {"type": "session", "id": "s", "timestamp": "2026-01-01T00:00:00Z", "cwd": "/app"}
    asked, reply = ({"parentId": None, "message": each} for each in CHAT["messages"])
    assert said(trace_of(session, asked | {"type": "Message"}, reply | {"type": "message"})) == ["Hello"]


def test_a_cline_version_may_be_text():
    session = {"version": "1", "updated_at": "2026-01-01T00:00:00Z", "sessionId": "s", "agent": "lead"}
    assert said(trace_of(session | CHAT)) == ["Hello"]


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"block_type": "action"}, "the unknown type 'action'"),
        ({"block_type": "text"}, "the key 'text' is missing"),
        ({"block_type": "text", "text": None}, "it must be text, not null"),
    ],
)
def test_a_misshapen_block_is_described(block, cause):
    (error,) = errors_of([{"role": "user", "blocks": [block]}])
    assert cause in error
