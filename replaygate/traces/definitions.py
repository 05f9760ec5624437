"""Tool definitions, as each provider writes them."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from replaygate.model.trace import BuiltInTool, Json, JsonObject, ToolDefinition
from replaygate.traces.calls import parse_arguments
from replaygate.traces.registry import FORMATS
from replaygate.traces.shapes import ShapeError, describe, first_of

DEFINITION_KEYS = ("tools", "functions", "toolConfig", "tool_definitions")
_GROUP_KEYS = (*DEFINITION_KEYS, "functionDeclarations", "function_declarations", "result")
_ENVELOPE_KEYS = ("function", "custom", "toolSpec")
_SCHEMA_KEYS = "parameters input_schema inputSchema parametersJsonSchema parameters_json_schema".split()
_CALL_KEYS = frozenset({"arguments", "args", "input", "result", "output", "content"})
_PRINTED_MARKS = frozenset("=<{(")
_SCHEMA_FORMATS = {each.schema_type: each for each in FORMATS if each.schema_type}


class ToolFile(Struct):
    """What a file of tool definitions holds."""

    tools: list[ToolDefinition] = []
    mistakes: list[str] = []
    strict: set[str] = set()
    """The names of the tools that are marked `strict`."""
    built_ins: list[tuple[str, JsonObject]] = []
    """A provider's own tools, such as web search, which have settings and no definition."""


def load_tools(document: Json, *, repeated: str = "{} is defined twice") -> ToolFile:
    """Reads a parsed file of definitions. `repeated` words the mistake of defining a name again."""
    try:
        tools = read_definitions(document)
        built_ins = list(_built_ins(document))
    except ShapeError as error:
        return ToolFile(mistakes=[str(error)])
    first: dict[str, ToolDefinition] = {}
    mistakes = [repeated.format(tool.name) for tool in tools if first.setdefault(tool.name, tool) is not tool]
    return ToolFile(tools, mistakes, set(_strict_names(document)), built_ins)


def _built_ins(document: Json) -> Iterator[tuple[str, JsonObject]]:
    entries = first_of(document, *DEFINITION_KEYS) if isinstance(document, dict) else document
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and not _read_entry(entry):
            given = {entry["type"]: entry} if isinstance(entry.get("type"), str) else entry
            yield from ((name, value) for name, value in given.items() if isinstance(value, dict))


def _strict_names(node: Json) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("name"), str):
        if node.get("strict") is True:
            yield node["name"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strict_names(child)


def read_definitions(value: Json) -> list[ToolDefinition]:
    """Raises ValueError. A provider's built-in tools, which have no name or schema, are left out."""
    return _read_list(value, _read_entry)


def _read_list(value: Json, read_entry: Callable[[Json], list[ToolDefinition]]) -> list[ToolDefinition]:
    if isinstance(value, dict) and (group := first_of(value, *_GROUP_KEYS)) is not None:
        return _read_list(group, read_entry)
    if not isinstance(value, list):
        raise ShapeError(f"expected a list of tool definitions, bare or under `tools`, not {describe(value)}")
    return [definition for entry in value for definition in read_entry(entry)]


def definitions_in(value: Json) -> list[ToolDefinition]:
    """For logs, where a list that cannot be read as definitions is only metadata. It keeps built-in tools."""
    try:
        return _read_list(value, _read_logged_entry)
    except ShapeError:
        return []


def certain_definitions(value: Json) -> list[ToolDefinition]:
    """Empty unless the value is beyond doubt definitions, and not a list of calls under the same key."""
    tools = definitions_in(value)
    named = [tool for tool in tools if not isinstance(tool, BuiltInTool) or _read_entry(tool.definition)]
    if not named or type(value) is not list:
        return []
    bodies = (body for entry in value if type(entry) is dict for body in (entry, entry.get("function")))
    if any(type(body) is dict and not _CALL_KEYS.isdisjoint(body) for body in bodies):
        return []
    return tools if all(map(_is_described, named)) else []


def _is_described(tool: ToolDefinition) -> bool:
    schema = tool.parameters
    return bool(tool.description) if schema is None else not schema or schema.get("type") == "object"


def _read_logged_entry(entry: Json) -> list[ToolDefinition]:
    """A built-in tool is known by its type. One with no name goes by its server's label, or by that type."""
    if isinstance(entry, str) and not _PRINTED_MARKS.isdisjoint(entry):
        raise ShapeError("a tool was printed as text")
    tools = _read_entry(entry)
    kind = entry.get("type") if isinstance(entry, dict) else None
    if not isinstance(kind, str) or kind in ("function", "object") or first_of(entry, *_GROUP_KEYS):
        return tools
    tool = tools[0] if tools else ToolDefinition(str(entry.get("server_label") or kind))
    # Frameworks give their own functions other types too, but describe them.
    if tool.parameters is not None or (tools and tool.description and kind != "custom"):
        return tools
    return [BuiltInTool(tool.name, tool.description, definition=entry)]


def _read_entry(entry: Json) -> list[ToolDefinition]:
    if isinstance(entry, str) and entry:
        return [ToolDefinition(entry)]
    if not isinstance(entry, dict):
        raise ShapeError(f"a tool definition must be an object, not {describe(entry)}")
    if isinstance(group := first_of(entry, *_GROUP_KEYS), list):
        return read_definitions(group)
    body = first_of(entry, *_ENVELOPE_KEYS)
    body = body if isinstance(body, dict) else entry
    name = body.get("name")
    if not isinstance(name, str) or not name:
        if body is entry and _is_built_in(entry):
            return []
        raise ShapeError(f"a tool definition has no name: it is {describe(body)}")
    description = body.get("description")
    return [ToolDefinition(name, description if isinstance(description, str) else "", _schema(body, name))]


def _is_built_in(entry: JsonObject) -> bool:
    if "type" in entry:
        return entry["type"] not in ("function", "custom", "object")
    settings_only = all(value is None or isinstance(value, dict) for value in entry.values())
    return bool(entry) and settings_only and entry.keys().isdisjoint(_SCHEMA_KEYS)


def _schema(body: JsonObject, name: str) -> Json:
    schema = first_of(body, *_SCHEMA_KEYS)
    if isinstance(schema, dict) and len(schema) == 1 and "json" in schema:
        schema = schema["json"]
    if schema is None:
        return None
    parsed = parse_arguments(schema)
    if parsed is None:
        raise ShapeError(f"the parameters of {name} must be a JSON Schema object, not {describe(schema)}")
    owner = _SCHEMA_FORMATS.get(str(parsed.get("type")))
    return owner.load().to_json_schema(parsed) if owner else parsed
