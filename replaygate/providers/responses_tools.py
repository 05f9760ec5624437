"""The Responses API's built-in tools that the client runs: their calls, and the answers that they take."""

from collections.abc import Sequence

from replaygate.inspectors.jsontext import as_text, parse_json
from replaygate.model.trace import BuiltInTool, Call, Json, JsonObject, ToolDefinition
from replaygate.providers.openai_chat import arguments_text

# For each type of call, the key of its arguments. Such a call is recorded under the name of its type.
ARGUMENTS_KEY = {
    "shell_call": "action",
    "local_shell_call": "action",
    "apply_patch_call": "operation",
    "computer_call": "action",
    "tool_search_call": "arguments",
}
_ALWAYS_CLIENT = ("namespace", "local_shell", "apply_patch", "computer", "computer_use_preview")


def client_runs(entry: JsonObject) -> bool:
    match entry.get("type"):
        case "custom":
            return "name" in entry
        case "shell":
            environment = entry.get("environment")
            return environment is None or (
                isinstance(environment, dict) and environment.get("type") == "local"
            )
        case kind:
            return kind in _ALWAYS_CLIENT or entry.get("execution") == "client"


def call_item(call: Call, tools: Sequence[ToolDefinition]) -> JsonObject:
    """A call of the history, as the kind of item that its tool makes."""
    item: JsonObject = {"call_id": call.id}
    kind = "function"
    for tool in tools:
        if not isinstance(tool, BuiltInTool):
            if tool.name == call.name:
                break
            continue
        own_type = f"{tool.definition['type'].removesuffix('_use_preview')}_call"
        if call.name == own_type and own_type in ARGUMENTS_KEY:
            return item | _built_in_item(call)
        members = tool.definition.get("tools") or [tool.definition]
        if member := next((each for each in members if each.get("name") == call.name), None):
            kind = member.get("type", kind)
            item |= {} if member is tool.definition else {"namespace": tool.name}
            break
    item["name"] = call.name
    if kind == "custom":
        return item | {"type": "custom_tool_call", "input": as_text(call.arguments.get("input", ""))}
    return item | {"type": "function_call", "arguments": arguments_text(call)}


def _built_in_item(call: Call) -> JsonObject:
    is_batch = call.name == "computer_call" and "actions" in call.arguments
    item = {"type": call.name, "status": "completed"}
    return item | (call.arguments if is_batch else {ARGUMENTS_KEY[call.name]: call.arguments})


def result_item(kind: str, call: Call) -> JsonObject:
    """The answer to an item of this type. A stored result that has the API's own shape is sent as it is."""
    item = {"type": f"{kind}_output", "call_id": call.id, "output": call.result}
    shaped = _parsed(call.result)
    match kind:
        case "shell_call" if _is_list_of(shaped, "outcome"):
            return item | {"output": shaped}
        case "shell_call":
            outcome = {"type": "exit", "exit_code": 0}
            return item | {"output": [{"stdout": call.result, "stderr": "", "outcome": outcome}]}
        case "local_shell_call":
            return item | {"id": call.id}
        case "apply_patch_call":
            return item | {"status": "completed"}
        case "computer_call":
            screenshot = {"type": "computer_screenshot", "image_url": call.result}
            return item | {"output": shaped if isinstance(shaped, dict) else screenshot}
        case "tool_search_call":
            found = shaped if _is_list_of(shaped, "type") else []
            return {"type": "tool_search_output", "call_id": call.id, "execution": "client", "tools": found}
    return item


def _parsed(text: str) -> Json:
    try:
        return parse_json(text.encode())
    except ValueError:
        return None


def _is_list_of(value: Json, key: str) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) and key in x for x in value)
