"""Spans that ran a tool."""

import re

from replaygate.model.trace import Json, JsonObject
from replaygate.traces import shapes
from replaygate.traces.assemble.items import result_of
from replaygate.traces.dialects.otel.attributes import INPUTS, OUTPUTS, first_object, object_or_empty
from replaygate.traces.shapes import as_id, decoded, first_of
from replaygate.traces.spans.span import NOT_RECORDED, Span

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_SERVERS = ("mcp.server.name", "fastmcp.server.name")
CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "gen_ai.tool.args",
    "tool_arguments",
    "ai.toolCall.args",
    "ai.toolCall.input",
    *INPUTS,
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "gen_ai.output",
    "genai.output",
    "tool_response",
    "ai.toolCall.result",
    "ai.toolCall.output",
    *OUTPUTS,
)
_OF_A_TOOL = r"(?:^|\.)(?:function_)?tool[._]?(?:call[._])?(?:function[._])?"
_OF_A_SPAN = r"(?:\.span\.|^genkit:)"  # Laminar and Genkit have one attribute for the input of any span.
_NAMES_A_TOOL = re.compile(f"(?i){_OF_A_TOOL}name$").search
_ARGUMENT_WORDS = "(?:arguments|args|inputs?|params|parameters)"
_HOLDS_ARGUMENTS = re.compile(
    rf"(?i){_OF_A_TOOL}{_ARGUMENT_WORDS}(?:\.(?P<field>.+))?$|^(?:function[._])?{_ARGUMENT_WORDS}$"
    f"|{_OF_A_SPAN}input$"
).search
_HOLDS_RESULT = re.compile(f"(?i)(?:{_OF_A_TOOL}|{_OF_A_SPAN}|^)(?:results?|outputs?|response)$").search
_HIDDEN = "__REDACTED__"  # What OpenInference writes when it is set to hide inputs.


def ran_tool(kinds: set[str], title: str, attributes: JsonObject) -> bool:
    is_labelled = not kinds.isdisjoint(("tool", "execute_tool")) or title.startswith("execute_tool ")
    return is_labelled or (not kinds and first_of(attributes, *_NAMES) is not None)


def tool_name(title: str, attributes: JsonObject) -> Json:
    """A span's title is of its framework's choosing, so an attribute that names the tool comes first."""
    name = first_of(attributes, *_NAMES, "traceloop.entity.name")
    name = name or next(iter(named_tools(attributes).values()), None)
    return name or title.removeprefix("execute_tool ").removeprefix("running tool: ")


def named_tools(attributes: JsonObject) -> dict[str, str]:
    """The attributes, of any convention, that name a tool."""
    return {
        key: value
        for key, value in attributes.items()
        if key.endswith("ame") and type(value) is str and key.count(".") < 3 and _NAMES_A_TOOL(key)
    }


def arguments_in(attributes: JsonObject) -> Json:
    """The known conventions come first, then any attribute that is named after a tool's arguments."""
    if (known := first_of(attributes, *_ARGUMENTS)) is not None:
        return NOT_RECORDED if known == _HIDDEN else known
    fields: JsonObject = {}
    for key, value in attributes.items():
        if (found := _HOLDS_ARGUMENTS(key)) and value is not None:
            if not found["field"] and not (key.endswith("parameters") and _is_schema(decoded(value))):
                return value
            if found["field"] and "parameters." not in key:
                fields[found["field"]] = value
    return fields or None


def _is_schema(value: Json) -> bool:
    """`tool.parameters` is meant for the tool's schema, but is often given the arguments."""
    value = object_or_empty(value)
    is_typed = all("type" in object_or_empty(each) for each in value.values())
    return is_typed or "properties" in value or value.get("type") == "object"


def result_in(attributes: JsonObject) -> Json:
    known = first_of(attributes, *_RESULTS)
    return first_of(attributes, *filter(_HOLDS_RESULT, attributes)) if known is None else known


def is_summary(name: Json) -> bool:
    """ADK sums up parallel calls in one more span, and the Agents SDK adds one to a `transfer_to_…` call."""
    return str(name).startswith(("(merged", "handoff to "))


def read_tool(span: Span, title: str, attributes: JsonObject, events: dict[Json, JsonObject]) -> None:
    name = tool_name(title, attributes)
    if is_summary(name):
        return
    arguments, result = arguments_in(attributes), result_in(attributes)
    if arguments is None:
        arguments = events.get("gen_ai.tool.message", {}).get("content") or _part(attributes, "input")
    if result is None:
        choice = decoded(events.get("gen_ai.choice", {}).get("message"))
        result = result_of(choice) or _part(attributes, "output")
    if message := _tool_message(result):
        result = result_of(message["content"])
        span.failed = span.failed or message.get("status") == "error"
    span.read_execution(name, unpacked(arguments), first_of(attributes, *CALL_IDS), result)
    span.server = as_id(first_of(attributes, *_SERVERS))


def _tool_message(result: Json) -> JsonObject | None:
    """LangChain's tools return their result inside a message."""
    outer = object_or_empty(decoded(result) if type(result) is str and '"tool_call_id"' in result else None)
    message = object_or_empty(outer.get("data", outer))
    return message if outer.get("type") == "tool" and "content" in message else None


def unpacked(arguments: Json) -> Json:
    """A decorator records a Python function's `args` and `kwargs`."""
    wrapped = object_or_empty(decoded(arguments))
    if type(wrapped.get("args")) is list and type(wrapped.get("kwargs")) is dict:
        return wrapped["kwargs"] | ({"args": wrapped["args"]} if wrapped["args"] else {})
    return arguments


def _part(attributes: JsonObject, side: str) -> Json:
    """Strands writes a tool's arguments and result as a message of one part."""
    messages = decoded(attributes.get(f"gen_ai.{side}.messages"))
    part = first_object(shapes.required(first_object(messages), "parts")) if messages else {}
    return first_of(part, "arguments", "response")
