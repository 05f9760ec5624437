"""One conversation, written in every format. Each writer gives the records of a file."""

import json
from typing import NamedTuple


class Step(NamedTuple):
    id: str
    name: str
    arguments: dict
    result: str


class Script(NamedTuple):
    request: str
    steps: list[Step]
    reply: str

    @property
    def transcript(self):
        return [("user", self.request), *(step[1:] for step in self.steps), ("assistant", self.reply)]


SCRIPT = Script(
    "Refund order A1",
    [
        Step("call_0", "lookup", {"order": "A1"}, "paid"),
        Step("call_1", "lookup", {"order": "A1"}, "still paid"),
        Step("call_2", "refund", {"order": "A1", "amount": 12}, "done"),
    ],
    "It is refunded.",
)


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def chat_call(step):
    function = {"name": step.name, "arguments": json.dumps(step.arguments)}
    return assistant(None) | {"tool_calls": [{"id": step.id, "type": "function", "function": function}]}


def chat_result(step):
    return {"role": "tool", "tool_call_id": step.id, "content": step.result}


def _messages(script, ask, answer, request=user, reply=assistant):
    middle = [message for step in script.steps for message in (ask(step), answer(step))]
    return [request(script.request), *middle, reply(script.reply)]


def chat_messages(script):
    return _messages(script, chat_call, chat_result)


def _exchanges(messages):
    """Each reply of the model, with the history that was sent for it."""
    return [(messages[:end], messages[end]) for end in range(1, len(messages), 2)]


def openai_chat(script):
    return [{"id": "t", "messages": chat_messages(script)}]


def chat_request_log(script):
    return [
        {"request": {"model": "m", "messages": sent}, "response": {"choices": [{"message": reply}]}}
        for sent, reply in _exchanges(chat_messages(script))
    ]


def response_items(script):
    return _messages(
        script,
        lambda s: {
            "type": "function_call",
            "call_id": s.id,
            "name": s.name,
            "arguments": json.dumps(s.arguments),
        },
        lambda s: {"type": "function_call_output", "call_id": s.id, "output": s.result},
        reply=lambda text: {"type": "message"} | assistant([{"type": "output_text", "text": text}]),
    )


def openai_responses(script):
    return [
        {
            "request": {"model": "m", "input": sent[-1:], "previous_response_id": f"r{n - 1}" if n else None},
            "response": {"id": f"r{n}", "object": "response", "output": [reply]},
        }
        for n, (sent, reply) in enumerate(_exchanges(response_items(script)))
    ]


def tool_use(step):
    return {"type": "tool_use", "id": step.id, "name": step.name, "input": step.arguments}


def tool_result(step):
    return {"type": "tool_result", "tool_use_id": step.id, "content": step.result}


def anthropic_messages(script):
    messages = _messages(script, lambda s: assistant([tool_use(s)]), lambda s: user([tool_result(s)]))
    return [{"system": "Be brief.", "messages": messages}]


def claude_line(message, **more):
    return {"type": message["role"], "sessionId": "s", "parentUuid": None, "message": message} | more


def claude_code(script):
    messages = anthropic_messages(script)[0]["messages"]
    lines = [claude_line(message, uuid=f"u{n}") for n, message in enumerate(messages)]
    return [{"type": "file-history-snapshot", "snapshot": {}}, *lines]


def codex_line(payload, kind="response_item"):
    return {"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload}


def codex(script):
    _, *items = response_items(script)
    return [
        codex_line({"id": "s"}, "session_meta"),
        codex_line({"type": "message"} | user([{"type": "input_text", "text": script.request}])),
        codex_line({"type": "user_message", "message": script.request}, "event_msg"),
        *map(codex_line, items),
        codex_line({"type": "agent_message", "message": script.reply}, "event_msg"),
    ]


def gemini(script):
    contents = _messages(
        script,
        lambda s: {"role": "model", "parts": [{"functionCall": {"name": s.name, "args": s.arguments}}]},
        lambda s: {"role": "user", "parts": [{"functionResponse": {"name": s.name, "response": s.result}}]},
        lambda text: {"role": "user", "parts": [{"text": text}]},
        lambda text: {"role": "model", "parts": [{"text": "Let me see", "thought": True}, {"text": text}]},
    )
    return [{"contents": contents}]


def bedrock_converse(script):
    messages = _messages(
        script,
        lambda s: assistant([{"toolUse": {"toolUseId": s.id, "name": s.name, "input": s.arguments}}]),
        lambda s: user([{"toolResult": {"toolUseId": s.id, "content": [{"text": s.result}]}}]),
        lambda text: user([{"text": text}]),
    )
    return [{"modelId": "m", "messages": messages}]


def pydantic_ai(script):
    def message(kind, part_kind, **fields):
        return {"kind": kind, "parts": [{"part_kind": part_kind, **fields}]}

    return _messages(
        script,
        lambda s: message("response", "tool-call", tool_name=s.name, args=s.arguments, tool_call_id=s.id),
        lambda s: message("request", "tool-return", tool_name=s.name, content=s.result, tool_call_id=s.id),
        lambda text: message("request", "user-prompt", content=text),
        lambda text: message("response", "text", content=text),
    )


def vercel_part(step, kind, **fields):
    return {"type": kind, "toolCallId": step.id, "toolName": step.name, **fields}


def vercel_ai(script):
    def answer(step):
        output = {"type": "text", "value": step.result}
        return {"role": "tool", "content": [vercel_part(step, "tool-result", output=output)]}

    return _messages(script, lambda s: assistant([vercel_part(s, "tool-call", input=s.arguments)]), answer)


def vercel_ui(script):
    parts = [
        {"type": f"tool-{s.name}", "toolCallId": s.id, "state": "output-available"}
        | {"input": s.arguments, "output": s.result}
        for s in script.steps
    ]
    return [
        {"id": "m1", "role": "user", "parts": [{"type": "text", "text": script.request}]},
        {"id": "m2", "role": "assistant", "parts": [*parts, {"type": "text", "text": script.reply}]},
    ]


def langchain(script):
    return _messages(
        script,
        lambda s: {
            "type": "ai",
            "content": "",
            "tool_calls": [{"id": s.id, "name": s.name, "args": s.arguments}],
        },
        lambda s: {"type": "tool", "data": {"tool_call_id": s.id, "content": s.result}},
        lambda text: {"lc": 1, "type": "constructor", "id": ["HumanMessage"], "kwargs": {"content": text}},
        lambda text: {"type": "ai", "content": text},
    )


def inspect_call(step):
    return {"id": step.id, "function": step.name, "arguments": step.arguments, "type": "function"}


def inspect_sample(script, events=()):
    messages = _messages(script, lambda s: assistant("") | {"tool_calls": [inspect_call(s)]}, chat_result)
    return {"id": 1, "epoch": 2, "target": "", "messages": messages, "events": list(events)}


def inspect_ai(script):
    events = [{"event": "tool", "result": step.result} | inspect_call(step) for step in script.steps]
    return [{"status": "success", "eval": {"task": "t"}, "samples": [inspect_sample(script, events)]}]


def atif(script):
    steps = [
        {
            "source": "agent",
            "message": "",
            "tool_calls": [{"tool_call_id": s.id, "function_name": s.name, "arguments": s.arguments}],
            "observation": {"results": [{"source_call_id": s.id, "content": s.result}]},
        }
        for s in script.steps
    ]
    steps = [
        {"source": "user", "message": script.request},
        *steps,
        {"source": "agent", "message": script.reply},
    ]
    return [{"schema_version": "ATIF-v1.6", "session_id": "s", "steps": steps}]


def rpc(number, **fields):
    return {"jsonrpc": "2.0", "id": number, **fields}


def mcp(script):
    return [
        message
        for n, step in enumerate(script.steps)
        for message in (
            rpc(n, method="tools/call", params={"name": step.name, "arguments": step.arguments}),
            rpc(n, result={"content": [{"type": "text", "text": step.result}]}),
        )
    ]


def span(start, attributes, parent=None, trace="t"):
    """Its id is its start time."""
    return {
        "traceId": trace,
        "spanId": str(start),
        "parentSpanId": parent and str(parent),
        "name": "span",
        "startTimeUnixNano": str(start),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def model_attributes(sent, reply):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(sent),
        "gen_ai.output.messages": json.dumps([reply]),
    }


def tool_attributes(step):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": step.name,
        "gen_ai.tool.call.arguments": json.dumps(step.arguments),
        "gen_ai.tool.call.result": step.result,
    }


def otel(script):
    exchanges = _exchanges(chat_messages(script))
    models = [span(2 * n + 1, model_attributes(*exchange)) for n, exchange in enumerate(exchanges)]
    tools = [span(2 * n + 2, tool_attributes(step)) for n, step in enumerate(script.steps)]
    return [export(*tools), export(*reversed(models))]


def langsmith(script):
    def run(start, run_type, name, inputs, outputs):
        ids = {"id": f"r{start}", "trace_id": "t", "dotted_order": str(start)}
        started = {"run_type": run_type, "name": name, "start_time": f"2026-01-01T00:00:{start:02}"}
        return [ids | started | {"inputs": inputs}, ids | {"outputs": outputs}]

    runs = [
        run(2 * n, "llm", "model", {"messages": [sent]}, {"generations": [[{"message": reply}]]})
        for n, (sent, reply) in enumerate(_exchanges(langchain(script)))
    ] + [
        run(2 * n + 1, "tool", step.name, {"input": repr(step.arguments)}, {"output": step.result})
        for n, step in enumerate(script.steps)
    ]
    return [row for rows in runs for row in rows]


def braintrust(script):
    return [
        {"span_id": str(n), "root_span_id": "t", "span_attributes": {"type": "llm"}}
        | {"metrics": {"start": n}, "input": sent, "output": [{"index": 0, "message": reply}]}
        for n, (sent, reply) in enumerate(_exchanges(chat_messages(script)))
    ]


FORMAT_OF = {
    openai_chat: "openai-chat",
    chat_request_log: "openai-chat",
    braintrust: "openai-chat",
    openai_responses: "openai-responses",
    anthropic_messages: "anthropic-messages",
    claude_code: "claude-code",
    codex: "codex",
    gemini: "gemini",
    bedrock_converse: "bedrock-converse",
    pydantic_ai: "pydantic-ai",
    vercel_ai: "vercel-ai",
    vercel_ui: "vercel-ai",
    langchain: "langchain",
    langsmith: "langchain",
    inspect_ai: "inspect-ai",
    atif: "atif",
    mcp: "mcp",
    otel: "otel",
}
CALLS_ONLY = [mcp]
