"""smolagents: the steps of an agent's memory, and the messages in which it retells them to the model."""

from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import make_call, parse_arguments, read_call
from replaygate.traces.shapes import ShapeError, as_list, as_object, as_objects, as_string, first_of

_TASK, _CALLS, _OBSERVATION = "New task:\n", "Calling tools:\n", "Observation:\n"
_CODE_TOOL = "python_interpreter"


def is_item(node: JsonObject) -> bool:
    if "role" in node:
        return node["role"] in ("tool-call", "tool-response")
    is_action = "tool_calls" in node and "observations" in node
    return is_action or ("task" in node and "task_images" in node) or _is_plan(node)


def _is_plan(node: JsonObject) -> bool:
    return "plan" in node and "model_output_message" in node


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if item.get("role") == "tool-call":
        _read_retold_calls(as_string(result_of(item.get("content"))), conversation)
    elif "role" in item:
        _read_retold_result(as_string(result_of(item.get("content"))), conversation)
    elif "observations" in item:
        _read_action(item, conversation)
    elif _is_plan(item):
        conversation.end_turn()
        conversation.say("assistant", as_string(item["plan"]))
        conversation.add_usage(item.get("token_usage"))
    else:
        conversation.say("user", as_string(item["task"]))


def _read_action(step: JsonObject, conversation: Conversation) -> None:
    if not conversation.events:
        _read_task(as_objects(step.get("model_input_messages") or []), conversation)
    conversation.end_turn()
    reply = as_object(step.get("model_output_message") or {})
    # A step lists its calls only once all have succeeded. Until then, only the model's reply has them.
    asked = list(map(_call, as_list(step.get("tool_calls") or reply.get("tool_calls") or [])))
    if not asked and step.get("code_action"):
        asked = [make_call(_CODE_TOOL, {"code": step["code_action"]})]
    read_content(first_of(step, "model_output") or reply.get("content"), "assistant", conversation)
    calls = [conversation.add(call) for call in asked]
    error = step.get("error")
    cause = error.get("message") if type(error) is dict else error
    result = "\n".join(str(each) for each in (step["observations"], cause) if each is not None)
    if step["observations"] is not None or error:
        _answer(calls, result, str(cause) if error else None)
    if step["observations"] and not calls:
        conversation.faults.append("a smolagents step has observations, but not the call that gave them")
    if not calls and step.get("action_output") is not None:
        conversation.say("assistant", str(step["action_output"]))
    conversation.add_usage(step.get("token_usage"))


def _read_task(messages: list[JsonObject], conversation: Conversation) -> None:
    """A step callback is given no `TaskStep`, so the task is only in the prompt."""
    texts = (result_of(each.get("content")) for each in messages if each.get("role") == "user")
    tasks = [text for text in texts if type(text) is str and text.startswith(_TASK)]
    if tasks:
        conversation.say("user", tasks[-1].removeprefix(_TASK))


def _call(entry: Json) -> Call:
    """A tool with one input may be given it bare, as a `CodeAgent` gives its code."""
    call = read_call(entry)
    if not call.malformed or (call.name != _CODE_TOOL and str(call.arguments["input"]).startswith("{")):
        return call
    key = {_CODE_TOOL: "code", "final_answer": "answer"}.get(call.name, "input")
    return make_call(call.name, {key: call.arguments["input"]}, call.id)


def _answer(calls: list[Call], result: str, cause: str | None) -> None:
    """The results of a step's calls are joined by line breaks, in the order in which it lists them."""
    lines = result.split("\n")
    results = lines if len(lines) == len(calls) and cause is None else [result] * len(calls)
    blamed = [call for call in calls if f"'{call.name}'" in (cause or "")] or calls
    for call, text in zip(calls, results, strict=True):
        ran(call, text, error=cause is not None and call in blamed)


def _read_retold_calls(text: str, conversation: Conversation) -> None:
    listed = parse_arguments("{'calls': " + text.removeprefix(_CALLS) + "}")
    if listed is None:
        raise ShapeError("a smolagents `tool-call` message does not hold a list of calls; save the steps")
    for entry in as_list(listed["calls"]):
        conversation.add(_call(entry))


def _read_retold_result(text: str, conversation: Conversation) -> None:
    calls: list[Call] = []
    for event in reversed(conversation.events):
        if isinstance(event, Message) or event.result is not None:
            break
        calls.insert(0, event)
    if text.startswith("Call id: "):
        text = text.partition("\n")[2]
    failed = text.startswith("Error:\n")
    if failed and not calls and "executing tool" in text:
        conversation.faults.append("smolagents left a failed call out of its messages; save the steps")
    _answer(calls, text.removeprefix(_OBSERVATION), text if failed else None)


DIALECT = Dialect(is_item=is_item, read_item=read_item)
