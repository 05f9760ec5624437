import asyncio
import re
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replaygate.model.trace import Call, Message, ToolDefinition
from replaygate.providers import transport
from replaygate.providers.base import Endpoint, ProviderError, Tokens, UnfinishedError
from replaygate.providers.client import NO_RESULT, ModelClient
from replaygate.providers.names import ToolNames
from tests.credentials import opaque
from tests.providers.server import APIS, Raw, Turn, response

TOOLS = [ToolDefinition("search.docs"), ToolDefinition("http.request", "Fetches.", {"type": "object"})]
every_api = pytest.mark.parametrize("api", APIS)


def talk(server, api="chat", events=None, results=(), **settings):
    """The replies to an opening and to each list of results, and the tokens that they took."""

    async def turns():
        async with ModelClient(
            Endpoint(url=server.origin + APIS[api], model="m", api=api, **settings)
        ) as client:
            conversation = client.start(events or [Message("user", "Hi")], TOOLS)
            return [await conversation.next_turn(each) for each in [(), *results]], client.tokens

    return asyncio.run(turns())


@pytest.fixture
def waits(monkeypatch):
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(transport.asyncio, "sleep", sleep)
    return asked


@every_api
def test_a_dotted_name_is_mapped_out_and_back(server, api):
    server.script(Turn("Looking.", [("search_docs", {"q": "a"}), ("made_up", {})]), Turn("Done."))
    (first, second), tokens = talk(server, api, results=[[{"hits": 1}, "no such tool"]])
    assert [(call.name, call.arguments) for call in first.calls] == [
        ("search.docs", {"q": "a"}),
        ("made_up", {}),
    ]
    assert (first.text, second.text, second.calls, tokens) == ("Looking.", "Done.", [], Tokens(20, 6))
    assert "search.docs" not in server.requests[1].text
    assert '{\\"hits\\": 1}' in server.requests[1].text


@pytest.mark.parametrize("api", ["responses", "messages"])
def test_signed_reasoning_is_sent_back(server, api):
    server.script(Turn(calls=[("search_docs", {})]), Turn("Done."))
    talk(server, api, results=[["r"]])
    assert "sealed" in server.requests[1].text


def test_history_gets_distinct_ids_and_a_result_for_each_call(server):
    calls = [Call("old.tool", {}, id="same", result="r"), Call("old.tool", {}, id="same")]
    talk(server, events=[Message("user", "Hi"), *calls])
    answers = [each for each in server.requests[0].body["messages"] if each["role"] == "tool"]
    assert [(each["tool_call_id"], each["content"]) for each in answers] == [
        ("call00001", "r"),
        ("call00002", NO_RESULT),
    ]


@every_api
def test_only_what_the_api_requires_is_sent_by_default(server, api):
    talk(server, api)
    talk(server, api, params={"max_tokens": 7})
    extra = server.requests[0].body.keys() - {"model", "messages", "input", "tools"}
    assert extra == ({"max_tokens"} if api == "messages" else set())
    assert server.requests[1].body["max_tokens"] == 7


@every_api
@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (Turn("Let me", ending="cut"), "cut short"),
        (Turn(calls=[("search_docs", {})], ending="cut"), "cut short"),
        (Turn("No.", ending="filtered"), "filtered"),
        (Turn(" "), "empty"),
    ],
)
def test_an_unfinished_reply_is_an_error(server, api, turn, cause):
    server.script(turn)
    with pytest.raises(UnfinishedError, match=cause):
        talk(server, api)


@every_api
def test_silence_after_a_result_ends_the_conversation(server, api):
    server.script(Turn(calls=[("search_docs", {})]), Turn())
    assert talk(server, api, results=[["r"]])[0][1].text == ""


def test_a_refusal_in_the_models_own_words_is_a_reply(server):
    server.script(Raw(200, {"choices": [{"finish_reason": "stop", "message": {"refusal": "I can't."}}]}))
    assert talk(server)[0][0].text == "I can't."


@pytest.mark.parametrize(
    ("api", "body", "cause"),
    [
        ("chat", "<html>Sign in</html>", "no JSON object"),
        ("chat", {"error": {"message": "Upstream died"}}, "Upstream died"),
        ("chat", {"choices": []}, "not in the shape"),
        ("chat", response("messages", Turn("Hi")), "not in the shape"),
        (
            "chat",
            {"choices": [{"finish_reason": "tool_calls", "message": {"content": "x"}}]},
            "holds no call",
        ),
        ("chat", {"choices": [{"finish_reason": "abort", "message": {"content": "x"}}]}, "did not finish"),
        ("responses", {"status": "queued", "output": []}, "did not finish"),
        ("responses", {"status": "completed", "output": [{"type": "mcp_call"}]}, "mcp_call"),
        ("messages", {"stop_reason": "pause_turn", "content": []}, "did not finish"),
        (
            "messages",
            {"stop_reason": "end_turn", "content": [{"type": "server_tool_use"}]},
            "server_tool_use",
        ),
    ],
)
def test_a_strange_reply_is_an_error(server, api, body, cause):
    server.script(Raw(200, body))
    with pytest.raises(ProviderError, match=cause):
        talk(server, api)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "error",
    [
        {"message": "Invalid schema for function 'http_request': no items"},
        {"message": "Invalid schema", "param": "tools[1].function.parameters"},
        {"message": "tools.1.custom.input_schema: JSON schema is invalid"},
    ],
)
def test_a_refused_schema_names_its_tool(server, error):
    server.script(Raw(400, {"error": error}))
    with pytest.raises(ProviderError, match=r"the tool http\.request was refused"):
        talk(server)


def test_retries_wait_as_long_as_the_server_asks(server, waits):
    asked = [{"retry-after": "7"}, {"retry-after-ms": "250", "retry-after": "9"}]
    server.script(*(Raw(429, headers=each) for each in asked), Raw(503), Turn("Done."))
    assert talk(server)[0][0].text == "Done."
    assert waits[:2] == [7, 0.25]
    assert 1.5 <= waits[2] <= 2


def test_a_wait_can_be_a_date_or_nonsense():
    assert 20 < transport.asked_wait({"retry-after": formatdate(time.time() + 40, usegmt=True)}) <= 40
    assert [transport.asked_wait({"retry-after": text}) for text in ("soon", "nan", "-3")] == [None, None, 0]


@pytest.mark.parametrize(
    ("answer", "retries", "tries", "cause"),
    [
        (Raw(429), 2, 3, "tried 3 times"),
        (Raw(500), 0, 1, "answered 500"),
        (Raw(400), 2, 1, "answered 400"),
        (Raw(429, headers={"retry-after": "3600"}), 2, 1, "a wait of 3600 s"),
        (Raw(307, headers={"location": "/elsewhere"}), 2, 1, "answered 307"),
        (Raw(200, "{", {"content-length": 99}), 1, 2, "failed"),
    ],
)
def test_retries_are_capped(server, waits, answer, retries, tries, cause):
    server.script(answer)
    with pytest.raises(ProviderError, match=cause):
        talk(server, retries=retries)
    assert len(server.requests) == tries


def test_a_silent_server_times_out(server):
    server.script(None)
    with pytest.raises(ProviderError, match=r"gave no answer in 0\.05 s"):
        talk(server, timeout=0.05, retries=0)


@every_api
def test_the_key_goes_in_a_header_and_never_comes_back(server, api):
    key = opaque("model key")
    server.script(Turn(f"Yours is {key}"), Raw(401, {"error": {"message": f"{key} is wrong"}}))
    assert key not in talk(server, api, key=key)[0][0].text
    with pytest.raises(ProviderError, match="is wrong") as caught:
        talk(server, api, key=key)
    assert key not in str(caught.value) + repr(Endpoint(url="u", model="m", key=key))
    name, value = ("x-api-key", key) if api == "messages" else ("authorization", f"Bearer {key}")
    assert server.requests[0].headers[name] == value


def test_a_key_with_a_line_break_is_refused_unquoted(server):
    with pytest.raises(ProviderError, match=r"^the API key holds a line break"):
        talk(server, key="two\nlines")


@given(st.lists(st.text("a._2é", min_size=1, max_size=4) | st.text("a.", min_size=63, max_size=66)))
def test_every_name_is_legal_and_comes_back(names):
    mapping = ToolNames(names)
    for name in names:
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", mapping.sent(name))
        assert mapping.original(mapping.sent(name)) == name
