import json
import os
from pathlib import Path

import pytest

from replaygate.stack.loading import Variable, read_stack
from tests.credentials import github_token
from tests.record.capture.agent import snapshot
from tests.record.project import edit, fixture
from tests.support import replaygate, write_rows

SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}
TOOL = {"name": "lookup", "description": "Finds an order.", "parameters": SCHEMA}
CHAT_TOOL = {"type": "function", "function": TOOL}
PARAMS = "temperature=1e-05, stop=['no', '1.10', '\\n'], stream=True, user=str(time.time())"
AGENT = f"post(asking(tools=[{CHAT_TOOL}], {PARAMS}))"
QUESTION = {"role": "user", "content": "Hi"}
REQUESTS = {
    "/chat/completions": {
        "messages": [{"role": "system", "content": "Be kind."}, QUESTION],
        "tools": [CHAT_TOOL],
    },
    "/responses": {
        "input": [
            {"type": "message", "role": "system", "content": "Be kind."},
            {"type": "message"} | QUESTION,
        ],
        "tools": [{"type": "function", "strict": True} | TOOL, {"type": "apply_patch"}],
        "reasoning": {"effort": "low"},
    },
    "/messages": {
        "system": "Be kind.",
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
        "tools": [{"name": "lookup", "input_schema": SCHEMA}, {"type": "bash_20250124", "name": "bash"}],
        "max_tokens": 99,
    },
}


def files():
    return {path.name: path.read_bytes() for path in Path("stack").iterdir()}


@pytest.mark.parametrize("path", REQUESTS)
def test_replay_sends_what_the_code_sent(upstream, path):
    body = REQUESTS[path] | {"model": "model-a"}
    key = (
        "{'x-api-key': os.environ['ANTHROPIC_API_KEY'], 'anthropic-beta': 'a,b'}"
        if path == "/messages"
        else None
    )
    assert snapshot(f"post({body}, {path!r}, headers={key}); open('went-on', 'w')").status == 0
    assert (upstream.requests, os.listdir()) == ([], ["stack"])
    write_rows(Path("cases.jsonl"), [fixture("a", "Hi")])
    assert (
        replaygate("replay", "cases.jsonl", "--stack", "stack/stack.yaml", "--out", "run.jsonl").status == 0
    )
    (sent,) = upstream.requests
    assert (sent.path, sent.body) == (f"/v1{path}", body)
    assert upstream.key in sent.headers["x-api-key" if key else "authorization"]
    assert sent.headers.get("anthropic-beta") == (key and "a,b")


def test_check_needs_no_key_and_no_server(upstream, monkeypatch):
    snapshot(AGENT)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{upstream.origin}/elsewhere")
    for file in Path("stack").iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    done = snapshot(AGENT, "--check")
    assert (done.status, done.out) == (0, "")


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("1e-05", "0.5", "+  temperature: 0.5"),
        ("Finds", "Deletes", "Deletes an order."),
        ("stream=True", "model='model-b'", "+model: model-b"),
        ("stream=True", "system='::error::Be rude.'", "Be rude."),
        ("stream=True", "web_search_options={'a': 1}", "web_search_options"),
    ],
)
def test_check_shows_a_change_and_writes_nothing(upstream, old, new, shown):
    snapshot(AGENT)
    before = files()
    done = snapshot(AGENT.replace(old, new), "--check")
    assert (done.status, files()) == (1, before)
    assert shown in done.out


def test_a_gemini_request_becomes_a_stack_for_the_compatible_route(upstream):
    schema = {"type": "OBJECT", "properties": {"order": {"type": "STRING"}}}
    body = {
        "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        "systemInstruction": {"role": "user", "parts": [{"text": "Be kind."}]},
        "tools": [{"functionDeclarations": [TOOL | {"parameters": schema}]}, {"googleSearch": {}}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY"}},
        "generationConfig": {"topP": 0.5, "topK": 3, "maxOutputTokens": 9},
    }
    path = "'/v1beta/models/gemini-x:generateContent?key=' + os.environ['GEMINI_API_KEY']"
    code = f"post({body}, {path}, 'GOOGLE_GEMINI_BASE_URL', {{}})"
    assert "top_k" in snapshot(code).err
    stack = read_stack("stack/stack.yaml")
    settings = stack.settings
    assert (settings.provider, settings.url) == ("openai", f"{upstream.origin}/v1beta/openai")
    assert (settings.model, settings.api_key_env, stack.prompt) == ("gemini-x", "GEMINI_API_KEY", "Be kind.")
    assert settings.params == {"top_p": 0.5, "max_tokens": 9, "tool_choice": "required"}
    assert stack.tools_document == [CHAT_TOOL, {"google_search": {}}]
    assert [snapshot(each, "--check").status for each in (code, code.replace("K': 3", "K': 4"))] == [0, 1]


def test_a_secret_is_named_and_never_written(upstream, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", secret := "plain-words-" * 2)
    token, path = github_token("capture"), "/deployments/d/chat/completions?api-version=1"
    done = snapshot(
        f"post(asking(system='Use {token} or {secret}.'), {path!r}, headers={{'api-key': {secret!r}}})"
    )
    settings = read_stack("stack/stack.yaml").settings
    assert settings.headers == {"api-key": Variable("GATEWAY_KEY")}
    assert settings.url == f"{upstream.origin}/v1/deployments/d?api-version=1"
    assert not [each for each in (token, secret) if each in str(files()) + done.err]


def test_the_command_gets_no_real_key(upstream):
    snapshot("json.dump(dict(os.environ), open('environment', 'w')); post(asking())")
    assert upstream.key not in json.loads(Path("environment").read_text()).values()


def test_a_new_snapshot_keeps_what_the_user_added_and_drops_old_files(upstream):
    snapshot(AGENT)
    edit("stack/stack.yaml", "format: 1", "format: 1\nmax_steps: 3\nwatch: [../app]\nheaders: {x-team: a}")
    assert snapshot("post(asking())").status == 0
    settings = read_stack("stack/stack.yaml").settings
    assert (settings.max_steps, settings.watch, settings.headers) == (3, ("../app",), {"x-team": "a"})
    assert sorted(files()) == ["prompt.md", "stack.yaml"]


@pytest.mark.parametrize("name", ["prompt.md", "stack.yaml"])
def test_the_users_own_file_is_never_replaced(upstream, name):
    Path("stack").mkdir()
    Path("stack", name).write_text("mine")
    assert (snapshot(AGENT).status, files()) == (2, {name: b"mine"})


@pytest.mark.parametrize(
    ("code", "options", "cause"),
    [
        ("pass", [], "no model request came"),
        ("post({}, '/embeddings')", [], "sent only POST /v1/embeddings"),
        ("post(b'{')", [], "cannot be read"),
        ("post({})", [], "names no model"),
        ("post(asking(tools=[{'type': 'function'}]))", [], "has no name"),
        ("time.sleep(60)", ["--timeout", "1"], "in 1 s"),
        (AGENT, ["--check"], "without --check"),
    ],
)
def test_with_no_usable_request_nothing_is_written(upstream, code, options, cause):
    done = snapshot(code, *options)
    assert (done.status, os.listdir(), upstream.requests) == (2, [], [])
    assert cause in done.err


@pytest.mark.parametrize(
    ("path", "key", "server"),
    [
        ("/messages", "mcp_servers", {"type": "url", "name": "shop", "authorization_token": "MINE"}),
        ("/responses", "tools", {"type": "mcp", "server_label": "shop", "authorization": "MINE"}),
        ("/responses", "tools", {"type": "mcp", "server_label": "shop", "headers": {"x-pass": "MINE"}}),
    ],
)
def test_a_remote_mcp_servers_credentials_are_neither_written_nor_compared(upstream, path, key, server):
    code = f"post({REQUESTS[path] | {'model': 'model-a', key: [server]}}, {path!r})"
    assert snapshot(code).status == 0
    assert "MINE" not in str(files())
    checks = (snapshot(code.replace(old, "other"), "--check").status for old in ("MINE", "shop"))
    assert list(checks) == [0, 1]


@pytest.mark.parametrize(
    ("roles", "is_noted"),
    [(["system", "user"], False), (["user"], True), (["system", "user", "assistant", "user"], True)],
)
def test_a_note_says_when_instructions_may_be_in_the_messages_that_are_dropped(upstream, roles, is_noted):
    body = {"model": "model-a", "messages": [{"role": role, "content": "Hi"} for role in roles]}
    assert ("only system text is kept" in snapshot(f"post({body})").err) == is_noted
