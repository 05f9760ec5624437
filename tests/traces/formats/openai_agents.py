"""The Agents SDK's `RunState`, as Python and JavaScript save it."""

from tests.traces.writers import response_items


def run_state(request, items, context=None, **more):
    return {
        "$schemaVersion": "1.26",
        "original_input": request,
        "model_responses": [{"output": [item]} for item in items if not item["type"].endswith("_output")],
        "generated_items": [
            {"type": "run_item", "raw_item": item, "agent": {"name": "desk"}} for item in items
        ],
        "context": context or {},
    } | more


def python_state(script):
    request, *items = response_items(script)
    return [run_state([request], [{"type": "message"} | item for item in items])]


def javascript_state(script):
    request, *items = response_items(script)
    generated = [{"type": "run_item", "rawItem": _camel_case(item)} for item in items]
    return [{"$schemaVersion": "1.20", "originalInput": [request], "generatedItems": generated}]


def _camel_case(item):
    item = {key.replace("call_id", "callId"): value for key, value in item.items()}
    if item.get("type") == "function_call_output":
        item |= {"type": "function_call_result", "output": {"type": "text", "text": item["output"]}}
    return item


FORMAT_OF = {python_state: "openai-agents", javascript_state: "openai-agents"}
