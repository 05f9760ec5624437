"""Writers of the logs of coding agents. Each response reads 10 tokens and writes 2."""

import json

from tests.traces.writers import chat_call

TIME = "2026-01-01T00:00:00Z"


def text(words):
    return {"type": "text", "text": words}


def gemini_message(name, kind, content, **more):
    return {"id": name, "timestamp": TIME, "type": kind, "content": content} | more


def gemini_cli(script):
    tokens = {"input": 10, "output": 1, "thoughts": 1}
    records = [
        {"sessionId": "s", "projectHash": "p"},
        gemini_message("u", "user", [{"text": script.request}]),
    ]
    for n, step in enumerate(script.steps):
        result = [
            {"functionResponse": {"id": step.id, "name": step.name, "response": {"output": step.result}}}
        ]
        call = {
            "id": step.id,
            "name": step.name,
            "args": step.arguments,
            "result": result,
            "status": "success",
        }
        reply = gemini_message(f"g{n}", "gemini", "", tokens=tokens)
        records += [reply, {"$set": {"lastUpdated": TIME}}, reply | {"toolCalls": [call]}]
        records.append(gemini_message(f"r{n}", "user", result))
    return [*records, gemini_message("end", "gemini", script.reply, tokens=tokens)]


def gemini_cli_document(script):
    header, *records = gemini_cli(script)
    return [header | {"messages": list({each["id"]: each for each in records if "id" in each}.values())}]


def gemini_cli_stream(script):
    events = [{"type": "init", "session_id": "s", "model": "m"}]
    events.append({"type": "message", "role": "user", "content": script.request})
    for step in script.steps:
        events.append(
            {"type": "tool_use", "tool_name": step.name, "tool_id": step.id, "parameters": step.arguments}
        )
        events.append({"type": "tool_result", "tool_id": step.id, "status": "success", "output": step.result})
    for piece in (script.reply[:2], script.reply[2:]):
        events.append({"type": "message", "role": "assistant", "content": piece, "delta": True})
    turns = len(script.steps) + 1
    events.append({"type": "result", "stats": {"input_tokens": 10 * turns, "output_tokens": 2 * turns}})
    return [event | {"timestamp": TIME} for event in events]


def opencode(script):
    tokens = {"input": 4, "output": 2, "reasoning": 0, "cache": {"read": 6, "write": 0}}

    def reply(part, reason):
        parts = [{"type": "step-start"}, part, {"type": "step-finish", "reason": reason, "tokens": tokens}]
        return {"info": {"role": "assistant", "agent": "build", "tokens": tokens}, "parts": parts}

    messages = [{"info": {"role": "user"}, "parts": [text(script.request)]}]
    for step in script.steps:
        state = {"status": "completed", "input": step.arguments, "output": step.result}
        messages.append(
            reply({"type": "tool", "tool": step.name, "callID": step.id, "state": state}, "tool-calls")
        )
    return [
        {"info": {"id": "s", "projectID": "p"}, "messages": [*messages, reply(text(script.reply), "stop")]}
    ]


def opencode_run(script):
    parts = [part for message in opencode(script)[0]["messages"][1:] for part in message["parts"]]
    names = {"tool": "tool_use", "step-start": "step_start", "step-finish": "step_finish", "text": "text"}
    return [{"type": names[part["type"]], "sessionID": "s", "part": part} for part in parts]


def cursor(script):
    events = [{"type": "system", "subtype": "init", "apiKeySource": "env"}]
    events.append({"type": "user", "message": {"role": "user", "content": [text(script.request)]}})
    for step in script.steps:
        event, key = {"type": "tool_call", "call_id": step.id}, f"{step.name}ToolCall"
        done = {"args": step.arguments, "result": {"success": step.result}}
        events.append(event | {"subtype": "started", "tool_call": {key: {"args": step.arguments}}})
        events.append(event | {"subtype": "completed", "tool_call": {key: done}})
    events.append({"type": "assistant", "message": {"role": "assistant", "content": [text(script.reply)]}})
    turns = len(script.steps) + 1
    events.append({"type": "result", "usage": {"inputTokens": 10 * turns, "outputTokens": 2 * turns}})
    return [event | {"session_id": "s"} for event in events]


def copilot_event(kind, /, **data):
    return {"type": kind, "data": data, "id": "e", "timestamp": TIME, "parentId": None}


def copilot_cli(script):
    events = [
        copilot_event("session.start", sessionId="s"),
        copilot_event("user.message", content=script.request),
    ]
    for n, step in enumerate(script.steps):
        asked = {"toolCallId": step.id, "arguments": step.arguments}
        events += [
            copilot_event(
                "assistant.message", messageId=f"m{n}", content="", toolRequests=[asked | {"name": step.name}]
            ),
            copilot_event("tool.execution_start", toolName=step.name, **asked),
            copilot_event(
                "tool.execution_complete", toolCallId=step.id, success=True, result={"content": step.result}
            ),
        ]
    turns = len(script.steps) + 1
    totals = {"m": {"usage": {"inputTokens": 10 * turns, "outputTokens": 2 * turns}}}
    reply = copilot_event("assistant.message", messageId="end", content=script.reply)
    return [*events, reply, copilot_event("session.shutdown", modelMetrics=totals)]


def cline(script):
    def reply(block):
        return {"role": "assistant", "content": [block], "metrics": {"inputTokens": 10, "outputTokens": 2}}

    messages = [{"role": "user", "content": [text(script.request)]}]
    for step in script.steps:
        messages.append(
            reply({"type": "tool_use", "id": step.id, "name": step.name, "input": step.arguments})
        )
        messages.append(
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": step.id, "content": step.result}],
            }
        )
    header = {"version": 1, "updated_at": TIME, "agent": "lead", "sessionId": "s"}
    return [header | {"messages": [*messages, reply(text(script.reply))]}]


def openhands(script):
    events = [{"source": "user", "action": "message", "args": {"content": script.request}}]
    for n, step in enumerate(script.steps):
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        response = {"id": f"r{n}", "choices": [{"message": chat_call(step)}], "usage": usage}
        quoted = {"function_name": step.name, "tool_call_id": step.id, "model_response": response}
        event = {"source": "agent", "tool_call_metadata": quoted}
        events.append(event | {"action": "run", "args": {"command": "other"}})
        events.append(
            event | {"observation": "run", "cause": len(events) - 1, "content": step.result, "extras": {}}
        )
    events.append({"source": "agent", "action": "message", "args": {"content": script.reply}})
    return [{"id": n, "timestamp": TIME} | event for n, event in enumerate(events)]


def openhands_sdk(script):
    def message(source, role, words):
        return {
            "kind": "MessageEvent",
            "source": source,
            "llm_message": {"role": role, "content": [text(words)]},
        }

    events = [message("user", "user", script.request)]
    for n, step in enumerate(script.steps):
        names = {"tool_name": step.name, "tool_call_id": step.id}
        call = {"id": step.id, "name": step.name, "arguments": json.dumps(step.arguments)}
        events.append(
            names | {"kind": "ActionEvent", "source": "agent", "tool_call": call, "llm_response_id": f"r{n}"}
        )
        result = {"content": [text(step.result)], "is_error": False}
        events.append(names | {"kind": "ObservationEvent", "source": "environment", "observation": result})
    events.append(message("agent", "assistant", script.reply))
    return [{"id": f"e{n}", "timestamp": TIME} | event for n, event in enumerate(events)]


def pi(script):
    def reply(block, reason):
        usage = {"input": 4, "cacheRead": 6, "output": 2}
        return {"role": "assistant", "content": [block], "usage": usage, "stopReason": reason}

    messages = [{"role": "user", "content": [text(script.request)]}]
    for step in script.steps:
        messages.append(
            reply(
                {"type": "toolCall", "id": step.id, "name": step.name, "arguments": step.arguments}, "toolUse"
            )
        )
        names = {"toolCallId": step.id, "toolName": step.name}
        messages.append(names | {"role": "toolResult", "content": [text(step.result)], "isError": False})
    messages.append(reply(text(script.reply), "stop"))
    entries = [
        {"type": "message", "id": f"{n + 1}", "parentId": f"{n}", "message": each}
        for n, each in enumerate(messages)
    ]
    return [{"type": "session", "version": 3, "id": "s", "timestamp": TIME, "cwd": "/app"}, *entries]


def pi_events(script):
    header, *entries = pi(script)
    messages = [entry["message"] for entry in entries]
    events = [
        {"type": kind, "message": each} for each in messages for kind in ("message_start", "message_end")
    ]
    return [header, {"type": "agent_start"}, *events, {"type": "agent_end", "messages": messages}]


FORMAT_OF = {
    gemini_cli: "gemini-cli",
    gemini_cli_document: "gemini-cli",
    gemini_cli_stream: "gemini-cli",
    opencode: "opencode",
    cursor: "cursor",
    copilot_cli: "copilot-cli",
    cline: "cline",
    openhands: "openhands",
    openhands_sdk: "openhands",
    pi: "pi",
    pi_events: "pi",
}
