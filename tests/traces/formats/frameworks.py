"""The script as AutoGen, LlamaIndex and smolagents save it."""

import json

from tests.traces.writers import chat_call


def autogen_message(kind, content, source="clerk", **more):
    return {"type": kind, "source": source, "models_usage": None, "content": content} | more


def autogen_call(step):
    return {"id": step.id, "name": step.name, "arguments": json.dumps(step.arguments)}


def autogen_result(step, **more):
    return {"call_id": step.id, "name": step.name, "content": step.result, "is_error": False} | more


def autogen_events(step):
    calls, results = [autogen_call(step)], [autogen_result(step)]
    return [
        autogen_message("ToolCallRequestEvent", calls),
        autogen_message("ToolCallExecutionEvent", results),
        autogen_message("ToolCallSummaryMessage", step.result, tool_calls=calls, results=results),
    ]


def autogen_stream(script):
    return [
        autogen_message("TextMessage", script.request, "user"),
        *(event for step in script.steps for event in autogen_events(step)),
        autogen_message("TextMessage", script.reply),
    ]


def autogen_task_result(script):
    return [{"messages": autogen_stream(script), "stop_reason": None}]


def autogen_agent_state(script):
    messages = [{"type": "UserMessage", "source": "user", "content": script.request}]
    for step in script.steps:
        messages.append({"type": "AssistantMessage", "source": "clerk", "content": [autogen_call(step)]})
        messages.append({"type": "FunctionExecutionResultMessage", "content": [autogen_result(step)]})
    messages.append({"type": "AssistantMessage", "source": "clerk", "content": script.reply})
    return [{"type": "AssistantAgentState", "llm_context": {"messages": messages}}]


def autogen_team_state(script):
    clerk = {"agent_state": autogen_agent_state(script)[0], "message_buffer": []}
    manager = {"type": "RoundRobinManagerState", "message_thread": autogen_stream(script)}
    return [{"type": "TeamState", "agent_states": {"clerk": clerk, "manager": manager}}]


def llama_message(role, text, **extras):
    return {"role": role, "additional_kwargs": extras, "blocks": [{"block_type": "text", "text": text}]}


def llama_call(step):
    block = {"block_type": "tool_call", "tool_call_id": step.id, "tool_name": step.name}
    message = llama_message("assistant", "", tool_calls=chat_call(step)["tool_calls"])
    return message | {"blocks": [block | {"tool_kwargs": step.arguments}]}


def llama_messages(script):
    messages = [llama_message("user", script.request)]
    for step in script.steps:
        messages += [llama_call(step), llama_message("tool", step.result, tool_call_id=step.id)]
    return [*messages, llama_message("assistant", script.reply)]


def llamaindex_memory(script):
    return [llama_messages(script)]


def llamaindex_store(script):
    return [{"store": {"chat_history": llama_messages(script)}, "class_name": "SimpleChatStore"}]


def llama_selection(step):
    return {"tool_id": step.id, "tool_name": step.name, "tool_kwargs": step.arguments}


def llama_tool_result(step, **more):
    output = {"blocks": [{"block_type": "text", "text": step.result}], "tool_name": step.name}
    return llama_selection(step) | {"tool_output": output | more, "return_direct": False}


def llamaindex_events(script):
    messages, agent, events = llama_messages(script), {"current_agent_name": "clerk"}, []
    for n, step in enumerate(script.steps):
        events += [
            agent | {"input": messages[: 2 * n + 1]},
            agent
            | {"delta": "", "response": "", "tool_calls": [llama_selection(step) | {"tool_kwargs": {}}]},
            agent | {"response": llama_call(step), "tool_calls": [llama_selection(step)]},
            llama_selection(step),
            llama_tool_result(step),
        ]
    return [
        *events,
        agent | {"response": messages[-1], "tool_calls": list(map(llama_selection, script.steps))},
    ]


def smol_step(calls, observations, **more):
    step = {"step_number": 1, "tool_calls": calls, "error": None, "model_output_message": None}
    return step | {"observations": observations, "action_output": None} | more


def smolagents_steps(script):
    steps = [smol_step(chat_call(step)["tool_calls"], step.result) for step in script.steps]
    return [
        {"task": script.request, "task_images": None},
        *steps,
        smol_step([], None, model_output=script.reply),
    ]


def smolagents_run_result(script):
    return [
        {"output": script.reply, "state": "success", "steps": smolagents_steps(script), "token_usage": None}
    ]


def smol_message(role, text):
    return {"role": role, "content": [{"type": "text", "text": text}], "raw": None, "token_usage": None}


def smolagents_messages(script):
    messages = [smol_message("user", script.request)]
    for step in script.steps:
        call = {
            "id": step.id,
            "type": "function",
            "function": {"name": step.name, "arguments": step.arguments},
        }
        messages.append(smol_message("tool-call", f"Calling tools:\n{[call]}"))
        messages.append(smol_message("tool-response", f"Observation:\n{step.result}"))
    return [[*messages, smol_message("assistant", script.reply)]]


FORMAT_OF = (
    dict.fromkeys([autogen_stream, autogen_task_result, autogen_agent_state, autogen_team_state], "autogen")
    | dict.fromkeys([llamaindex_memory, llamaindex_store, llamaindex_events], "llamaindex")
    | dict.fromkeys([smolagents_steps, smolagents_run_result, smolagents_messages], "smolagents")
)
