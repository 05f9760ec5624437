"""LangChain messages in their three spellings, LangSmith runs, and the events of `astream_events`."""

import re
from collections.abc import Iterable, Iterator

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, read_items, result_of, role_of, text_of
from replaygate.traces.assemble.outcomes import refuse, wait
from replaygate.traces.calls import keep_generic_name, make_call, parse_arguments, read_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.dialects.gemini.grounding import read_grounding
from replaygate.traces.dialects.langchain.updates import is_bare_update
from replaygate.traces.dialects.openai_chat import add_calls, listed_calls
from replaygate.traces.dialects.openai_chat.chunks import end_reply, read_piece
from replaygate.traces.shapes import as_id, as_object, as_objects, first_of
from replaygate.traces.spans.log import SpanLog
from replaygate.traces.spans.span import Span, start_time
from replaygate.traces.usage import read_usage

_KINDS = ("human", "ai", "system", "tool", "function", "chat")
_REJECTED = "User rejected the tool call for `"
_EDITED = re.compile(
    r"[^\n]{1,1000}? Executed instead: (\S+) with arguments (\{.*\})\.(?:\Z|\n\nTool response:\n?)"
)
_CALL_BLOCKS = ("tool_call", "invalid_tool_call", "server_tool_call")
_UNLINKED = "a tool run has no `trace_id` or parent, so it cannot be paired with the model's call"
_READ_KEYS = frozenset(
    "type content additional_kwargs response_metadata tool_calls invalid_tool_calls tool_call_chunks".split()
)


def _unwrap_message(node: JsonObject) -> tuple[str, JsonObject] | None:
    """A message's kind and fields."""
    kind: Json = node.get("type")
    fields: Json = node
    if "lc" in node and type(node.get("id")) is list and node["id"]:
        kind, fields = node["id"][-1], node.get("kwargs")
    elif "content" not in node:
        fields = node.get("data")
    if type(fields) is not dict or not ("content" in fields or "tool_calls" in fields):
        return None
    if (kind := str(kind).lower().removesuffix("chunk").removesuffix("message")) not in _KINDS:
        return None
    # Other logs give these words to a run, as in {"type": "tool", "name": …, "args": …}.
    if kind in ("tool", "function") and first_of(fields, "args", "arguments", "input") is not None:
        return None
    return kind, fields


def is_item(node: JsonObject) -> bool:
    if (kind := node.get("type")) in _CALL_BLOCKS:
        return "name" in node and ("args" in node or kind == "server_tool_call")
    if kind == "tool_approval":
        return node.keys() >= {"tool_call_id", "name", "args"}
    if kind in ("server_tool_result", "server_tool_call_chunk", "non_standard"):
        return "tool_call_id" in node or "args" in node or type(node.get("value")) is dict
    return type(node.get("action_requests")) is list or _unwrap_message(node) is not None


def read_item(item: JsonObject, conversation: Conversation) -> None:
    message = _unwrap_message(item)
    if message is None and "action_requests" in item:
        _read_interrupt(shapes.as_list(item["action_requests"]), conversation)
    elif message is None and item["type"] == "tool_approval":
        wait(conversation.call(item["name"], item["args"], item["tool_call_id"]))
    elif message is None:
        _read_block(item, conversation)
    elif message[0] in ("tool", "function"):
        _read_result(message[1], conversation)
    else:
        _read_message(*message, conversation)
        conversation.add_usage(message[1].get("usage_metadata"), message[1].get("id"))
        if message[1].get("chunk_position") == "last":
            end_reply(message[1].get("id"), conversation)


def _read_block(block: JsonObject, conversation: Conversation) -> None:
    kind, extras = block["type"], as_object(block.get("extras") or {})
    if kind == "non_standard":
        read_content([block.get("value")], "assistant", conversation)
    elif kind == "server_tool_result":
        if conversation.aliases.pop(("tool list", as_id(block.get("tool_call_id"))), None):
            conversation.define(definitions_in(block.get("output")))
        else:
            output = result_of(block.get("output") or extras.get("error"))
            conversation.answer(block.get("tool_call_id"), output, error=block.get("status") == "error")
    elif kind == "server_tool_call_chunk":
        slot, name = (
            ("server", shapes.as_key(block.get("index"))),
            extras.get("tool_name") or block.get("name"),
        )
        read_piece(slot, name, block.get("args"), block.get("id"), conversation)
    elif kind != "server_tool_call":
        conversation.add(read_call(block))
    elif block["name"] == "mcp_list_tools":
        conversation.aliases["tool list", as_id(block.get("id"))] = read_call(block)
    else:
        # Every hosted MCP call is named `remote_mcp`.
        name, arguments = (
            extras.get("tool_name") or block["name"],
            block.get("args") or extras.get("arguments"),
        )
        server = first_of(extras, "server_label", "server_name")
        keep_generic_name(conversation.call(name, arguments, block.get("id"), server=server), block["name"])


def _read_message(kind: str, fields: JsonObject, conversation: Conversation) -> None:
    pieces = as_objects(fields.get("tool_call_chunks") or [])
    if not all(each.get("name") and each.get("args") and parse_arguments(each["args"]) for each in pieces):
        _read_chunk(fields, conversation)
        return
    start = len(conversation.mentioned)
    if kind == "ai":
        conversation.begin_turn()
    extras = as_object(fields.get("additional_kwargs") or {})
    # Middleware marks the messages that it writes in the person's place, such as a summary.
    speaker = "system" if kind == "human" and extras.get("lc_source") else kind
    read_content(
        fields.get("content"), role_of(fields.get("role") if kind == "chat" else speaker), conversation
    )
    invalid = as_objects(fields.get("invalid_tool_calls") or [])
    invalid = [each | {"name": each.get("name") or "unnamed"} for each in invalid]
    listed = fields | {"tool_calls": [*shapes.as_list(fields.get("tool_calls") or pieces), *invalid]}
    in_content = {call.id: call for call in conversation.mentioned[start:]}
    # The older output format keeps a provider's own tools apart from the content.
    hosted = as_objects(extras.get("tool_outputs") or [])
    read_items(
        [each for each in hosted if as_id(first_of(each, "call_id", "id")) not in in_content], conversation
    )
    in_content = {call.id: call for call in conversation.mentioned[start:]}
    calls = [call for call in listed_calls(listed) if not _repeats_custom_call(call, in_content.get(call.id))]
    add_calls(calls, start, conversation)
    metadata = fields.get("response_metadata")
    if type(metadata) is dict and not in_content:
        read_grounding(metadata, conversation)
    for call in conversation.mentioned[start:]:
        call.agent = call.agent or as_id(fields.get("name"))
    conversation.release_turn()
    conversation.scan_for_calls(shapes.without(fields, _READ_KEYS))


def _repeats_custom_call(listed: Call, block: Call | None) -> bool:
    """`tool_calls` has a custom tool's text under `__arg1`."""
    if block is None or block.name != listed.name:
        return False
    return listed.arguments == {"__arg1": block.arguments.get("input")}


def _read_chunk(fields: JsonObject, conversation: Conversation) -> None:
    """A chunk's `tool_calls` are estimated from the text so far; its pieces are exact."""
    conversation.stream_text(text_of(fields.get("content")))
    for piece in fields["tool_call_chunks"]:
        slot = (shapes.as_key(fields.get("id")), shapes.as_key(piece.get("index")))
        read_piece(slot, piece.get("name"), piece.get("args"), piece.get("id"), conversation)


def _read_result(fields: JsonObject, conversation: Conversation) -> None:
    result = result_of(fields.get("content"))
    call_id, failed = fields.get("tool_call_id"), fields.get("status") == "error"
    notice = _EDITED.match(result) if type(result) is str and " Executed instead: " in result else None
    # The message is named after the tool that ran, which text in a result cannot change.
    if notice and fields.get("name") in (None, notice[1]):
        conversation.edit(call_id, make_call(notice[1], notice[2]))
        result = result[notice.end() :]
    call = conversation.answer(call_id, result, fields.get("name"), error=failed)
    match fields.get("additional_kwargs"):
        case {"lc_source": "hitl_interrupt_decision", "lc_data": {"decision": "reject" | "respond"}}:
            refuse(call)
        case _ if failed and type(result) is str and result.startswith(_REJECTED):
            refuse(call)


def _read_interrupt(requests: list[Json], conversation: Conversation) -> None:
    for asked in map(read_call, requests):
        open_calls = (call for call in conversation.calls if call.result is None and call.consent is None)
        same = (call for call in open_calls if (call.name, call.arguments) == (asked.name, asked.arguments))
        wait(next(same, None) or conversation.add(asked))


def read_tool_run(span: Span, name: Json, inputs: Json, output: Json, call_id: Json) -> None:
    """LangChain gives a tool's arguments as a Python repr, and its result as a message."""
    if type(inputs) is dict and inputs.keys() == {"input"}:
        inputs = parse_arguments(inputs["input"]) or (inputs if inputs["input"] != "{}" else {})
    if type(inputs) is dict and inputs.get("type") == "tool_call":
        inputs, call_id = inputs.get("args"), inputs.get("id")
    if type(output) is dict and output.keys() == {"output"}:
        output = output["output"]
    if type(output) is dict and (message := _unwrap_message(output)):
        output, call_id = result_of(message[1].get("content")), call_id or message[1].get("tool_call_id")
        span.failed = span.failed or message[1].get("status") == "error"
    span.read_execution(name, inputs, call_id, output)


class Runs(SpanLog):
    def __init__(self) -> None:
        super().__init__()
        self._runs: dict[Json, tuple[int, JsonObject]] = {}

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if str(node.get("event")).startswith("on_"):
            return "run_id" in node and "data" in node
        if _is_task(node):
            return True
        is_run = "dotted_order" in node or ("run_type" in node and ("inputs" in node or "outputs" in node))
        return is_run and "messages" not in node

    def owns(self, record: JsonObject) -> bool:
        """A patch may have nothing but the run's id and its outputs."""
        return "messages" not in record and as_id(record.get("id")) in self._runs

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        run = _run_of_task(entry) if _is_task(entry) else _run_of_event(entry) if "event" in entry else entry
        run_id = as_id(first_of(run, "id", "run_id")) or f"{line}.{len(self._runs)}"
        # A run is posted when it starts and patched when it ends.
        _, merged = self._runs.setdefault(run_id, (line, {"id": run_id}))
        given = shapes.without_nulls(run)
        merged |= {key: value for key, value in given.items() if value or key not in merged}
        for child in as_objects(run.get("child_runs") or []):
            self.add({"trace_id": run.get("trace_id")} | child | {"parent_run_id": run_id}, line)
        return ()

    def finish(self) -> Iterator[Conversation]:
        self.spans = [_span(run, line) for line, run in self._runs.values()]
        tool_runs = (span for span in self.spans if span.call)
        loose = {span.id for span in tool_runs if not (span.parent or span.trace or span.session)}
        conversations = list(super().finish())
        asked = {call.name for each in conversations if loose and each.id not in loose for call in each.calls}
        for conversation in conversations:
            if conversation.id in loose and any(call.name in asked for call in conversation.calls[:1]):
                conversation.faults.append(_UNLINKED)
            yield conversation


def _is_task(node: JsonObject) -> bool:
    """The start or the end of a node, in LangGraph's `tasks` and `debug` streams."""
    return node.keys() >= {"id", "name", "input", "triggers"} or node.keys() >= {
        "id",
        "name",
        "result",
        "interrupts",
    }


def _run_of_task(task: JsonObject) -> JsonObject:
    outputs = (
        {"result": task.get("result"), "interrupts": task.get("interrupts")} if "result" in task else None
    )
    run = {"id": task["id"], "trace_id": "tasks", "metadata": task.get("metadata")}
    return run | {"inputs": task.get("input"), "outputs": outputs}


def _run_of_event(event: JsonObject) -> JsonObject:
    run_type, _, stage = shapes.as_string(event["event"]).removeprefix("on_").rpartition("_")
    data = shapes.object_at(event, "data") if stage in ("start", "end") else {}
    return {
        "id": shapes.required(event, "run_id"),
        "parent_run_id": shapes.as_list(event.get("parent_ids") or [None])[-1],
        "run_type": "llm" if run_type == "chat_model" else run_type,
        "name": event.get("name"),
        "metadata": event.get("metadata"),
        "inputs": data.get("input"),
        "outputs": data.get("output"),
    }


def _span(run: JsonObject, line: int) -> Span:
    extra = as_object(run.get("extra") or {})
    metadata = as_object(extra.get("metadata") or run.get("metadata") or {})
    started = start_time(run.get("start_time"))
    span = Span(as_id(run["id"]), as_id(run.get("parent_run_id")), as_id(run.get("trace_id")), started, line)
    span.agent = as_id(metadata.get("lc_agent_name"))
    span.session = as_id(first_of(metadata, "thread_id", "session_id", "conversation_id"))
    if run.get("run_type") == "tool":
        output = run.get("outputs") or run.get("error")
        read_tool_run(span, run.get("name"), run.get("inputs"), output, extra.get("tool_call_id"))
        span.failed = span.failed or bool(run.get("error"))
        return span
    if run.get("run_type") == "llm":
        span.kind, span.tools = "model", definitions_in(extra.get("invocation_params"))
        span.usage = read_usage(run)
    span.read_exchange(run.get("inputs"), run.get("outputs"))
    return span


DIALECT = Dialect(is_item=is_item, read_item=read_item, log=Runs, is_filler=is_bare_update)
