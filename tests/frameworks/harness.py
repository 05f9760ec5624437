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
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import trial_options
from replaygate.record.selection import fixtures_in
from replaygate.stack.loading import read_stack
from tests.support import write_rows

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("AGENT_PYTHON", str(ROOT / ".venv/agents/bin/python"))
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
    choice = {"index": 0, "delta" if request.get("stream") else "message": message, "finish_reason": finish}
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
            text = json.dumps((_chat_completion if "messages" in body else _response)(body, reply))
            data = (f"data: {text}\n\ndata: [DONE]\n\n" if streams else text).encode()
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
        self._agent = self._runner.run(opening)

    def run(self, shape, *turns, results=(), marks=(), **context):
        """`results` are the tools that the fixture answers, and `marks` those that must really run."""
        self.requests.clear()
        (self.folder / "shape.txt").write_text(shape)
        (self.folder / "marks.log").write_text("")
        context["tool_results"] = [{"tool": tool, "result": f"stored {tool}"} for tool in results]
        if "messages" not in context:
            context["user_request"] = script(*turns)
        path = write_rows(self.folder / "cases.jsonl", [{"id": shape, "context": context}])
        (fixture,) = fixtures_in([str(path)], print)
        try:
            return self._runner.run(self._agent.run(Case(fixture, self._stack, self._options)))
        finally:
            assert (self.folder / "marks.log").read_text().split() == list(marks)

    def close(self):
        self._runner.run(self._resources.aclose())
        self._runner.close()


def calls(result, *keys):
    return [tuple(call.get(key) for key in keys) for call in result.candidate["tool_calls"]]
