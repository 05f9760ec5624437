"""Has one conversation through each API with the providers' own SDKs, whole and then streamed."""

import anthropic
import openai

RESULT = "shipped on Monday"
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}


def chat(streamed):
    api = openai.OpenAI().chat.completions
    tools = [{"type": "function", "function": {"name": "lookup", "parameters": SCHEMA, "strict": True}}]
    request = {"model": "m", "messages": [{"role": "user", "content": f"chat {streamed}"}], "tools": tools}
    while True:
        if streamed:
            with api.stream(**request) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = api.create(**request).choices[0].message
        if not message.tool_calls:
            return
        request["messages"] += [
            message,
            {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": RESULT},
        ]


def responses(streamed):
    tools = [{"type": "function", "name": "lookup", "parameters": SCHEMA}]
    request = {"model": "m", "input": f"responses {streamed}", "instructions": "Be kind.", "tools": tools}
    while True:
        reply = openai.OpenAI().responses.create(**request, stream=streamed)
        reply = list(reply)[-1].response if streamed else reply
        if (call := reply.output[-1]).type != "function_call":
            return
        output = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
        request |= {"previous_response_id": reply.id, "input": [output]}


def messages(streamed):
    api = anthropic.Anthropic().messages
    history = [{"role": "user", "content": f"messages {streamed}"}]
    request = {
        "model": "m",
        "max_tokens": 9,
        "messages": history,
        "tools": [{"name": "lookup", "input_schema": SCHEMA}],
    }
    while True:
        if streamed:
            with api.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(**request)
        if reply.stop_reason != "tool_use":
            return
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": RESULT}
        history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]


if __name__ == "__main__":
    for converse in (chat, responses, messages):
        converse(False)
        converse(True)
