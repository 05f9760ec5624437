"""AutoGen 0.4 and later: AgentChat's messages and events, a model's context, and a team's saved state."""

from collections.abc import Iterable, Iterator

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation, Role
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_content, read_items
from replaygate.traces.assemble.merge_history import History, identity
from replaygate.traces.calls import read_call
from replaygate.traces.shapes import ShapeError, as_id, as_list, as_object, as_objects, object_at, required

_PEOPLE = ("user", "user_proxy", "userproxy", "userproxyagent")
_RESULTS = ("ToolCallExecutionEvent", "FunctionExecutionResultMessage")
_BOOKKEEPING = (
    "ThoughtEvent",
    "ModelClientStreamingChunkEvent",
    "UserInputRequestedEvent",
    "MemoryQueryEvent",
    "SelectSpeakerEvent",
    "SelectorEvent",
)
_CODE_TOOL = "code_execution"


def is_item(node: JsonObject) -> bool:
    kind = node.get("type")
    if kind in ("UserMessage", "AssistantMessage") or (type(kind) is str and "models_usage" in node):
        return "source" in node
    is_model_result = node.keys() >= {"finish_reason", "content", "usage", "cached"}
    return is_model_result or kind == "FunctionExecutionResultMessage"


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item.get("type", "AssistantMessage")
    if kind in _RESULTS:
        _read_results(required(item, "content"), conversation)
    elif kind == "CodeExecutionEvent":
        _read_code_result(object_at(item, "result"), conversation)
    elif kind == "ToolCallSummaryMessage":
        # Its text is the tools' output. Newer releases also repeat the calls in it.
        _read_repeat(item.get("tool_calls") or [], item.get("results") or [], item, conversation)
    elif kind not in _BOOKKEEPING:
        _read_message(str(kind), item, conversation)
    conversation.add_usage(item.get("models_usage") or item.get("usage"), item.get("id"))


def _read_message(kind: str, message: JsonObject, conversation: Conversation) -> None:
    content = required(message, "content")
    conversation.end_turn()
    if kind == "ToolCallRequestEvent" or (kind == "AssistantMessage" and type(content) is list):
        for call in map(read_call, as_list(content)):
            conversation.aliases[identity(call)] = _add(call, message, conversation)
        return
    if kind == "HandoffMessage":
        _read_context(as_objects(message.get("context") or []), conversation)
    if not kind.startswith(("Text", "MultiModal", "Stop", "Handoff", "Structured", "User", "Assistant")):
        conversation.scan_for_calls(message)
    if type(content) is not dict:
        read_content(content, _role(kind, message.get("source")), conversation)
    elif kind == "AssistantMessage":
        conversation.scan_for_calls(content)
    for block in as_objects(message.get("code_blocks") or []):
        _add(Call(_CODE_TOOL, block), message, conversation)


def _role(kind: str, source: Json) -> Role:
    """An agent's context holds what other agents said, and their tools' output, as a `UserMessage`."""
    if kind != "AssistantMessage" and str(source).lower() in _PEOPLE:
        return "user"
    return "system" if kind == "UserMessage" else "assistant"


def _add(call: Call, message: JsonObject, conversation: Conversation) -> Call:
    call.agent = as_id(message.get("source"))
    return conversation.add(call)


def _read_results(results: Json, conversation: Conversation) -> None:
    for each in as_objects(results):
        failed = each.get("is_error") is True
        conversation.answer(each.get("call_id"), each.get("content"), each.get("name"), error=failed)


def _read_repeat(calls: Json, results: Json, message: JsonObject, conversation: Conversation) -> None:
    """Calls that the log has shown already, unless it leaves the events out."""
    asked = list(map(read_call, as_list(calls)))
    shown = {identity(call) for call in asked if conversation.aliases.pop(identity(call), None)}
    new = [_add(call, message, conversation).id for call in asked if identity(call) not in shown]
    _read_results([each for each in as_objects(results) if as_id(each.get("call_id")) in new], conversation)


def _read_context(context: list[JsonObject], conversation: Conversation) -> None:
    """A handoff passes on the calls that were made beside it."""
    answers = (each for each in context if each.get("type") in _RESULTS)
    results = [result for each in answers for result in as_list(each.get("content"))]
    for message in context:
        if message.get("type") == "AssistantMessage" and type(message.get("content")) is list:
            _read_repeat(message["content"], results, message, conversation)


def _read_code_result(result: JsonObject, conversation: Conversation) -> None:
    """The executor runs all the blocks of a reply, and gives one result."""
    blocks = [call for call in conversation.unanswered.get(None, ()) if call.name == _CODE_TOOL]
    waiting = [call for call in blocks if call.result is None]
    if not waiting:
        conversation.faults.append("an AutoGen log has the result of code, but not the code that ran")
    for _ in waiting:
        conversation.answer(None, result.get("output"), _CODE_TOOL, error=bool(result.get("exit_code")))


class TeamStates(Log):
    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return type(node.get("agent_states")) is dict and node.get("type") == "TeamState"

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        """The manager's thread has the order. Only an agent's own context is sure to have all its calls."""
        conversation = Conversation(id=as_id(entry.get("team_id")))
        states = list(map(as_object, entry["agent_states"].values()))
        threads = [state["message_thread"] for state in states if "message_thread" in state]
        if not threads:
            raise ShapeError("an AutoGen team's state has no `message_thread`")
        read_items(as_objects(threads[0]), conversation)
        history = History(conversation)
        for messages in _message_lists(entry):
            copy = Conversation()
            read_items(messages, copy)
            history.index()
            history.merge_resent(copy, calls_only=True)
        return [conversation]


def _message_lists(state: JsonObject) -> Iterator[list[Json]]:
    """At any depth, since an agent may be a team."""
    for value in state.values():
        if type(value) is dict:
            yield from _message_lists(value)
        elif type(value) is list:
            yield value


DIALECT = Dialect(is_item=is_item, read_item=read_item, log=TeamStates)
