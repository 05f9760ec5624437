"""What real providers ask of a request, beyond the shape of their API."""

import json
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from replaygate.providers.reasoning import NO_SIGNATURE
from replaygate.providers.refusals import refused_tool
from tests.credentials import opaque
from tests.providers.server import Raw, Turn, response
from tests.record.conftest import project  # noqa: F401
from tests.record.project import fixture

CALL = {"id": "1", "type": "function", "function": {"name": "search.docs", "arguments": "{}"}}
HISTORY = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Nothing."},
]
SQL = {"type": "custom", "name": "sql", "format": {"type": "text"}}
CRM = {"type": "namespace", "name": "crm", "description": "", "tools": [{"type": "function", "name": "find"}]}


@pytest.fixture
def here(project):  # noqa: F811
    return project


def offer(here, route, tools, **context):
    Path("tools.json").write_text(json.dumps(tools))
    here.stack(route)
    here.fixtures(fixture("a", **context))


@pytest.mark.parametrize(
    ("route", "kept", "hosted", "named"),
    [
        (
            "messages",
            [{"type": "bash_20250124", "name": "bash"}, {"type": "computer_toolset_20260801"}],
            [{"type": "web_search_20250305", "name": "web_search"}],
            "web_search (web_search_20250305)",
        ),
        (
            "responses",
            [SQL, CRM, {"type": "shell"}, {"type": "apply_patch"}],
            [
                {"type": "mcp", "server_label": "wiki"},
                {"type": "shell", "environment": {"type": "container_auto"}},
            ],
            "wiki (mcp), shell",
        ),
        ("chat", [{"type": "custom", "custom": {"name": "sql"}}], [{"googleSearch": {}}], "googleSearch"),
    ],
)
def test_built_in_tools_are_sent_unchanged_unless_hosted(here, server, route, kept, hosted, named):
    offer(here, route, [*kept, *hosted])
    done = here.replay()
    sent = server.requests[0].body["tools"]
    assert (len(sent), [tool for tool in kept if tool not in sent]) == (len(kept), [])
    assert named in done.err


@pytest.mark.parametrize(
    ("tool", "item", "name", "answer"),
    [
        (SQL, {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"}, "sql", {"output": "ok"}),
        (
            CRM,
            {"type": "function_call", "namespace": "crm", "name": "find", "arguments": "{}"},
            "find",
            {"output": "ok"},
        ),
        (
            {"type": "shell"},
            {"type": "shell_call", "action": {"commands": ["ls"]}, "status": "completed"},
            "shell_call",
            {"output": [{"stdout": "ok", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]},
        ),
        (
            {"type": "apply_patch"},
            {
                "type": "apply_patch_call",
                "operation": {"type": "delete_file", "path": "a"},
                "status": "completed",
            },
            "apply_patch_call",
            {"output": "ok", "status": "completed"},
        ),
    ],
)
def test_a_built_in_call_is_recorded_answered_and_sent_as_history(here, server, tool, item, name, answer):
    offer(here, "responses", [tool], tool_results=[{"tool": name, "result": "ok"}])
    output = [{"type": "compaction", "id": "c", "encrypted_content": "x"}, item | {"call_id": "7"}]
    server.script(Raw(200, {"status": "completed", "output": output}), Turn("Done."))
    (call,) = here.recorded()[0]["candidate"]["tool_calls"]
    result = {"type": f"{item['type']}_output", "call_id": "7"} | answer
    assert (call["name"], server.requests[1].body["input"][-3:]) == (name, [*output, result])
    past = CALL | {"function": {"name": name, "arguments": json.dumps(call["arguments"])}}
    here.fixtures(
        fixture("a", messages=[HISTORY[0], {"role": "assistant", "tool_calls": [past]}, HISTORY[2]])
    )
    here.recorded()
    assert item | {"call_id": "call00001"} in server.requests[2].body["input"]


def assistant_messages(request):
    return [message for message in request.body["messages"] if message["role"] == "assistant"]


def test_gemini_gets_its_signatures_back_and_a_stand_in_for_history(here, server):
    here.stack(model="gemini-3-pro")
    here.fixtures(fixture("a", messages=HISTORY, tool_results=[{"tool": "log.event", "result": "ok"}]))
    reply = response("chat", Turn(calls=[("log_event", {})]))
    reply["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {
        "google": {"thought_signature": "sealed"}
    }
    server.script(Raw(200, reply), Turn("Done."))
    here.recorded()
    calls = [message["tool_calls"][0] for message in assistant_messages(server.requests[1])]
    assert [call["extra_content"]["google"]["thought_signature"] for call in calls] == [
        NO_SIGNATURE,
        "sealed",
    ]


@pytest.mark.parametrize(
    ("field", "text"), [("reasoning_content", "Hm."), ("reasoning_content", ""), ("reasoning", "Hm.")]
)
def test_reasoning_is_sent_back(here, server, field, text):
    here.fixtures(fixture("a", tool_results=[{"tool": "log.event", "result": "ok"}]))
    reply = response("chat", Turn(calls=[("log_event", {})]))
    reply["choices"][0]["message"][field] = text
    server.script(Raw(200, reply), Turn("Done."))
    here.recorded()
    assert assistant_messages(server.requests[1])[0][field] == text


def test_a_requirement_is_learned_from_one_refusal(here, server):
    here.fixtures(fixture("a", messages=HISTORY), fixture("b", messages=HISTORY))
    refusal = Raw(400, {"error": {"message": "The reasoning_content must be passed back"}})
    server.script(refusal, Turn("Done."))
    here.recorded("--jobs", "1")
    assert [assistant_messages(each)[0].get("reasoning_content") for each in server.requests] == [
        None,
        "",
        "",
    ]
    server.script(refusal)
    assert (here.replay("--id", "a").status, len(server.requests)) == (2, 5)


@pytest.mark.parametrize(("status", "advice", "tries"), [(503, "false", 1), (400, "true", 3), (503, "", 3)])
def test_the_server_decides_whether_to_try_again(here, server, status, advice, tries):
    server.script(Raw(status, headers={"x-should-retry": advice, "retry-after": "0"}))
    assert (here.replay("--retries", "2").status, len(server.requests)) == (2, tries)


def test_a_secret_header_follows_the_rules_of_the_key(here, server, monkeypatch):
    headers = {"Api-Key": {"env": "AZURE_KEY"}, "Authorization": {"env": "AZURE_KEY"}, "x-team": "a"}
    here.stack(headers=headers)
    assert "headers.Api-Key names AZURE_KEY, which is not set" in here.replay().err
    monkeypatch.setenv("AZURE_KEY", key := opaque("azure", alphabet="abc"))
    server.script(Turn(f"I saw {key}"), Raw(401, f"no {key}"))
    assert key not in str(here.recorded()) + here.replay().err
    sent = server.requests[0].headers
    assert (sent["api-key"], sent["authorization"], sent["x-team"]) == (key, f"Bearer {key}", "a")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    monkeypatch.delenv("GITHUB_SHA", raising=False)
    assert "gets no key" in here.replay().err
    here.stack(headers=headers, base_url="http://models.invalid/v1")
    assert "only over https" in here.replay().err
    assert len(server.requests) == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="makes a certificate with openssl")
def test_ssl_cert_file_is_obeyed_on_loopback_too(here, server, monkeypatch):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = "-keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{make} {names}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), ("", 0))
    here.stack(base_url=f"{server.origin}/v1".replace("http", "https"))
    assert "certificate in SSL_CERT_FILE" in here.replay("--retries", "0").err
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    assert here.replay().status == 0
    monkeypatch.setenv("SSL_CERT_FILE", "prompt.md")
    assert "SSL_CERT_FILE names prompt.md" in here.replay().err


@pytest.mark.parametrize(
    ("error", "index"),
    [
        ("Invalid schema for function 'send_mail': 'search' is not of type 'array'", 2),
        ("Invalid schema for function 'send_mail' (tools[0].function.parameters)", 2),
        ("tools.1.custom.input_schema: invalid", 1),
        ("tools[0].function_declarations[2].parameters.properties: should be non-empty", 2),
        ("Unable to parse the tool schema: cannot search for a type", None),
        ('JSON schema conversion failed: Unrecognized schema: {"type": "search"}', None),
        ("messages.2: the tool 'search' has no result", None),
        ("tools.0.name and tools.1.name are wrong", None),
        ("tools[9] is invalid", None),
    ],
)
def test_a_tool_is_named_only_if_the_error_identifies_it(error, index):
    assert refused_tool(error, ["search", "type", "send_mail"]) == index
