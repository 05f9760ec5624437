"""Gemini's contents, parts and interaction steps, and ADK's events. Keys come in camel and snake case."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation, Role
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.assemble.outcomes import decide, refuse, wait
from replaygate.traces.calls import parse_arguments, read_call
from replaygate.traces.dialects.gemini.grounding import GROUNDING, URL_CONTEXT, read_grounding
from replaygate.traces.dialects.gemini.stream import join_chunks
from replaygate.traces.shapes import ShapeError, as_object, first_of

_CALL = ("functionCall", "function_call")
_RESPONSE = ("functionResponse", "function_response")
_CODE = ("executableCode", "executable_code")
_CODE_RESULT = ("codeExecutionResult", "code_execution_result")
_SERVER_CALL = ("toolCall", "tool_call")
_SERVER_RESPONSE = ("toolResponse", "tool_response")
_STEP_TOOLS = (
    "code_execution file_search google_maps google_search mcp_server_tool processing retrieval url_context"
)
_STEP_CALLS = tuple(f"{tool}_call" for tool in _STEP_TOOLS.split() if tool != "file_search")
_STEP_RESULTS = ("function_result", *(f"{tool}_result" for tool in _STEP_TOOLS.split()))
_STEP_SPEAKERS = ("user_input", "model_output")
_EVAL_SET = ("eval_cases", "evalCases")
# A chat request has a `function_call` too, which forces a tool.
_NOT_A_PART = frozenset({"role", "messages", "functions", "model", "tool_calls"})
_OPENAPI_TYPES = frozenset({"OBJECT", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "NULL"})
_CONFIRMATION = "adk_request_confirmation"
_WAITING = {"error": "This tool call requires confirmation, please approve or reject."}
_REJECTED = {"error": "This tool call is rejected."}


def is_item(node: JsonObject) -> bool:
    if "parts" in node:
        return _has_parts(node)
    if type(node.get("author")) is str:
        has_parts = type(content := node.get("content")) is dict and _has_parts(content)
        if has_parts or first_of(node, "invocation_id", "invocationId") is not None:
            return True
    if first_of(node, *_EVAL_SET) is not None or _is_step(node) or _is_grounded_candidate(node):
        return True
    if _tool_type(first_of(node, *_SERVER_CALL, *_SERVER_RESPONSE)):
        return _NOT_A_PART.isdisjoint(node)
    payload = first_of(node, *_CALL, *_RESPONSE, *_CODE, *_CODE_RESULT)
    return type(payload) is dict and _NOT_A_PART.isdisjoint(node)


def _is_grounded_candidate(node: JsonObject) -> bool:
    if not any(map(node.get, (*GROUNDING, *URL_CONTEXT))):
        return False
    return type(node.get("content")) is dict or first_of(node, "finishReason", "finish_reason") is not None


def _is_step(node: JsonObject) -> bool:
    kind = node.get("type")
    if kind in _STEP_SPEAKERS:
        return type(node.get("content")) is list
    return kind in _STEP_CALLS or (kind in _STEP_RESULTS and "call_id" in node)


def _tool_type(payload: Json) -> Json:
    """A tool that Google's server runs has a type in place of a name."""
    return first_of(payload, "toolType", "tool_type") if type(payload) is dict else None


def _has_parts(content: JsonObject) -> bool:
    """Other formats have `parts` too, but say of each what kind it is."""
    parts = content.get("parts")
    if type(parts) is not list or not parts:
        return False
    return all(type(part) is dict and part.keys().isdisjoint(("type", "part_kind")) for part in parts)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if first_of(item, *_EVAL_SET) is not None:
        raise ShapeError("an ADK eval set lists the calls that should be made; check a session instead")
    if "parts" in item:
        read_content(item["parts"], role_of(item.get("role")), conversation)
        conversation.scan_for_calls(shapes.without(item, {"parts"}))
    elif "author" in item:
        _read_event(item, conversation)
    elif _is_step(item):
        _read_step(item, conversation)
    elif _is_grounded_candidate(item):
        _read_grounded(item, "assistant", conversation)
    else:
        _read_part(item, conversation)


def _read_event(event: JsonObject, conversation: Conversation) -> None:
    # The event after the partial ones repeats them whole.
    if not event.get("partial") and (content := event.get("content")):
        is_prompt = as_object(content).get("role") == "user" and event["author"] != "user"
        role = "user" if event["author"] == "user" else "system" if is_prompt else "assistant"
        conversation.agent = None if event["author"] == "user" else shapes.as_id(event["author"])
        conversation.end_turn()
        _read_grounded(event, role_of(role), conversation)
        conversation.add_usage(first_of(event, "usageMetadata", "usage_metadata"), event.get("id"))


def _read_grounded(holder: JsonObject, role: Role, conversation: Conversation) -> None:
    parts = as_object(holder.get("content") or {}).get("parts") or []
    # On request, the API also shows its own calls as parts.
    shown = (first_of(part, *_SERVER_CALL) for part in shapes.as_list(parts) if type(part) is dict)
    if not any(map(_tool_type, shown)):
        read_grounding(holder, conversation)
    read_content(parts, role, conversation)


def _read_step(step: JsonObject, conversation: Conversation) -> None:
    kind = step["type"]
    if kind in _STEP_SPEAKERS:
        read_content(step["content"], "user" if kind == "user_input" else "assistant", conversation)
    elif kind in _STEP_CALLS:
        name = step.get("name") or kind
        conversation.call(name, step.get("arguments"), step.get("id"), server=step.get("server_name"))
    else:
        failed = step.get("is_error") is True
        conversation.answer(step["call_id"], result_of(step.get("result")), step.get("name"), error=failed)


def _read_part(part: JsonObject, conversation: Conversation) -> None:
    if (call := first_of(part, *_CALL)) is not None:
        call = as_object(call)
        if first_of(call, "partialArgs", "partial_args") or first_of(call, "willContinue", "will_continue"):
            raise ShapeError("the arguments of a Gemini call are streamed in parts; log the whole response")
        if call.get("name") == _CONFIRMATION:
            _ask(call, conversation)
        else:
            conversation.add(read_call(call))
    if response := first_of(part, *_RESPONSE):
        _respond(as_object(response), conversation)
    if code := first_of(part, *_CODE):
        conversation.call("code_execution", code)
    if result := first_of(part, *_CODE_RESULT):
        failed = as_object(result).get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        conversation.answer(None, result, "code_execution", error=failed)
    if name := _tool_type(call := first_of(part, *_SERVER_CALL)):
        conversation.call(name, call.get("args"), call.get("id"))
    if name := _tool_type(response := first_of(part, *_SERVER_RESPONSE)):
        conversation.answer(response.get("id"), response.get("response"), name)


def _ask(request: JsonObject, conversation: Conversation) -> None:
    """ADK's question to the person is written as a call, but is about the call that it quotes."""
    arguments = shapes.object_at(request, "args")
    quoted = read_call(first_of(arguments, "originalFunctionCall", "original_function_call"))
    same = (quoted.id, quoted.name, quoted.arguments)
    earlier = (each for each in reversed(conversation.calls) if (each.id, each.name, each.arguments) == same)
    call = next(earlier, None) or conversation.add(quoted)
    if call.result is not None and call.consent is None:
        # A tool that asks by itself has answered once already, and runs again after the decision.
        call.result, call.error = None, False
        conversation.unanswered.setdefault(call.id, []).append(call)
    conversation.aliases[_CONFIRMATION, shapes.as_key(request.get("id"))] = call
    wait(call)


def _respond(response: JsonObject, conversation: Conversation) -> None:
    call_id, name, result = response.get("id"), response.get("name"), response.get("response")
    if name == _CONFIRMATION:
        decide(conversation.aliases.pop((_CONFIRMATION, shapes.as_key(call_id)), None), _confirmed(result))
    elif result == _WAITING:
        wait(conversation.find(call_id))
    elif result == _REJECTED:
        refuse(conversation.answer(call_id, result, name))
    else:
        failed = type(result) is dict and bool(result.get("error") or result.get("isError"))
        conversation.answer(call_id, result, name, error=failed)


def _confirmed(answer: Json) -> Json:
    """ADK's web client wraps the answer in a string."""
    return (parse_arguments(as_object(answer).get("response", answer)) or {}).get("confirmed")


def to_json_schema(schema: Json) -> Json:
    """Gemini writes OpenAPI schemas, with types in capitals and `nullable`."""
    if not isinstance(schema, dict):
        return schema
    plain = shapes.without_nulls(schema)
    if isinstance(kind := plain.get("type"), str) and kind in _OPENAPI_TYPES:
        plain["type"] = [kind.lower(), "null"] if plain.pop("nullable", False) else kind.lower()
    if isinstance(properties := plain.get("properties"), dict):
        plain["properties"] = {key: to_json_schema(value) for key, value in properties.items()}
    if isinstance(options := plain.get("anyOf"), list):
        plain["anyOf"] = list(map(to_json_schema, options))
    if "items" in plain:
        plain["items"] = to_json_schema(plain["items"])
    return plain


def _is_empty_reply(record: JsonObject) -> bool:
    match record:
        case {"usageMetadata": _} | {"candidates": [{"finishReason": "STOP"}]}:
            return True
    return False


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    is_reply=lambda node: type(node.get("candidates")) is list,
    is_empty_reply=_is_empty_reply,
    join_chunks=join_chunks,
)
