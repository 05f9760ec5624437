"""A project around one of the apps, and a model on loopback that does what the user's message lists."""

import asyncio
import json
import os
import shutil
import threading
import uuid
from contextlib import AsyncExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from replaygate.record.replay.agents import open_agent
from replaygate.record.replay.agents.framework import open_offline
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import trial_options
from replaygate.record.replay.traffic.replies import StoredReplies
from replaygate.record.replay.traffic.storing import read_traffic
from replaygate.record.selection import fixtures_in
from replaygate.stack.loading import read_stack
from tests.support import write_rows

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("AGENT_PYTHON", str(ROOT / ".venv/agents/bin/python"))
ALL = ["langchain", "openai_agents", "pydantic_ai"]
KEY = "-".join(["plain", "words"] * 3)


def script(*turns):
    """A turn is a list of (tool, arguments), or a finish reason. After the last, the model says "Done."."""
    return json.dumps(turns)


def _reply(messages):
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    turns = json.loads(messages[start]["content"])
    turn = next(iter(turns[sum(message["role"] == "assistant" for message in messages[start:]) :]), "stop")
    if isinstance(turn, str):
        return {"role": "assistant", "content": "Done."}, turn
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in turn]
    calls = [
        {"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function}
        for index, function in enumerate(functions)
    ]
    return {"role": "assistant", "tool_calls": calls}, "tool_calls"


def _chat_completion(request, reply):
    message, finish = reply(request["messages"])
    choice = {"index": 0, "message": message, "finish_reason": finish}
    usage = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
    head = {"id": uuid.uuid4().hex, "object": "chat.completion", "created": 1, "model": "scripted"}
    return head | {"choices": [choice], "usage": usage}


def _response(request, reply):
    """For scripts with one call in each turn."""
    items = [item for item in request["input"] if item.get("type") != "function_call_output"]
    message, _ = reply([{"role": "assistant"} | item for item in items])
    text = {"type": "output_text", "text": message.get("content"), "annotations": []}
    output = [
        {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", ())
    ] or [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}]
    head = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "completed",
    }
    return head | {"output": output}


def _pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def chat_events(whole):
    (choice,) = whole["choices"]
    deltas = [
        {"role": "assistant"},
        *({"content": each} for each in _pieces(choice["message"].get("content", ""))),
    ]
    for call in choice["message"].get("tool_calls", ()):
        deltas.append({"tool_calls": [call | {"function": call["function"] | {"arguments": ""}}]})
        for piece in _pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": call["index"], "function": {"arguments": piece}}]})
    head = whole | {"object": "chat.completion.chunk"}
    last = head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    return [*(head | {"choices": [{"index": 0, "delta": each}], "usage": None} for each in deltas), last]


def response_events(whole):
    (item,) = whole["output"]
    place = {"output_index": 0, "item_id": item["id"]}
    if is_call := item["type"] == "function_call":
        piece, text = {"type": "response.function_call_arguments.delta"}, item["arguments"]
    else:
        piece, text = {"type": "response.output_text.delta", "content_index": 0}, item["content"][0]["text"]
    begun = item | ({"arguments": ""} if is_call else {"content": []})
    return [
        {"type": "response.created", "response": whole | {"output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": begun},
        *(piece | place | {"delta": each} for each in _pieces(text)),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def event_stream(events):
    return "".join(f"data: {text}\n\n" for text in (*map(json.dumps, events), "[DONE]"))


@contextmanager
def scripted_model(reply=_reply):
    """Yields the list of requests, while the environment points at the model."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            requests.append(body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            streams = body.get("stream")
            whole = (_chat_completion if "messages" in body else _response)(body, reply)
            events = chat_events if "messages" in body else response_events
            data = (event_stream(events(whole)) if streams else json.dumps(whole)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        patch.setenv("OPENAI_API_KEY", KEY)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.delenv("GITHUB_EVENT_NAME", raising=False)
        try:
            yield requests
        finally:
            server.shutdown()


def write_project(folder, agent, **settings):
    shutil.copytree(Path(__file__).with_name("apps"), folder, dirs_exist_ok=True)
    stack = {"format": 1, "provider": "agent", "agent": agent, "interpreter": PYTHON} | settings
    (folder / "stack.yaml").write_text(json.dumps(stack))
    (folder / "marks.log").write_text("")


class App:
    """One worker, which builds the shape that each run asks for."""

    def __init__(self, folder, framework, requests):
        settings = {"deps": "office:deps", "run_tools": ["add", "delegate"], "max_steps": 7}
        if framework != "pydantic_ai":
            settings["run_tools"] = ["ad?"]
        write_project(folder, f"{framework}_app:build", **settings)
        self.folder, self.requests = folder, requests
        self._stack, self._options = read_stack(str(folder / "stack.yaml")), trial_options(None)
        self._runner, self._resources = asyncio.Runner(), AsyncExitStack()
        opening = self._resources.enter_async_context(open_agent(self._stack, self._options))
        self._agent, self._offline_agent = self._runner.run(opening), None

    def run(self, shape, *turns, results=(), marks=(), **context):
        """`results` are the tools that the fixture answers, and `marks` those that must really run."""
        self.requests.clear()
        (self.folder / "shape.txt").write_text(shape)
        (self.folder / "marks.log").write_text("")
        context["tool_results"] = [{"tool": tool, "result": f"stored {tool}"} for tool in results]
        if "messages" not in context:
            context["user_request"] = script(*turns)
        path = write_rows(self.folder / "cases.jsonl", [{"id": shape, "context": context}])
        (self._fixture,) = fixtures_in([str(path)], print)
        try:
            return self._runner.run(self._agent.run(self.case()))
        finally:
            assert (self.folder / "marks.log").read_text().split() == list(marks)

    def case(self):
        return Case(self._fixture, self._stack, self._options)

    def rerun(self, result, shape):
        """The latest fixture again, offline and with neither a key nor the model's address."""
        self.requests.clear()
        (self.folder / "shape.txt").write_text(shape)
        traffic, case = read_traffic(json.loads(json.dumps(result.traffic))), self.case()
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("OPENAI_API_KEY")
            patch.delenv("OPENAI_BASE_URL")
            if self._offline_agent is None:
                opening = open_offline(self._stack, self._options, [traffic])
                self._offline_agent = self._runner.run(self._resources.enter_async_context(opening))
        try:
            return self._runner.run(self._offline_agent.run(case, StoredReplies(traffic, case)))
        finally:
            assert self.requests == []

    def close(self):
        self._runner.run(self._resources.aclose())
        self._runner.close()


def calls(result, *keys):
    return [tuple(call.get(key) for key in keys) for call in result.candidate["tool_calls"]]
