"""A provider's own kinds of tool. One that the client runs is sent as written, and any other is left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from replaygate.model.trace import BuiltInTool, Json, JsonObject, ToolDefinition
from replaygate.traces import read_definitions

_FUNCTION_GROUPS = ("functionDeclarations", "function_declarations", "toolSpec", "function", "tools")


class Offer(Struct):
    tools: list[ToolDefinition]
    left_out: list[str]
    """The provider would run these itself, or they belong to another API."""


def offer(
    tools: Sequence[ToolDefinition], documents: Iterable[Json], client_runs: Callable[[JsonObject], bool]
) -> Offer:
    """`tools` were read from `documents`. Of two definitions with one name, the later one wins."""
    chosen: dict[str, ToolDefinition | None] = {tool.name: tool for tool in tools}
    read = dict(chosen)
    left_out: dict[str, None] = {}
    for entry in _entries(documents):
        defined = read_definitions([entry])
        if not _is_built_in(entry, defined):
            named = (each.name for each in defined if each != ToolDefinition(each.name))
            chosen |= {name: read.get(name) for name in named}
            continue
        chosen |= dict.fromkeys(each.name for each in defined)
        if not client_runs(entry):
            left_out |= dict.fromkeys(_labels(entry, defined))
            continue
        name = entry.get("name") or (defined[0].name if defined else entry["type"])
        # A namespace may have the name of a function.
        chosen[f"{name}." if entry["type"] == "namespace" else name] = BuiltInTool(name, definition=entry)
    return Offer([tool for tool in chosen.values() if tool is not None], list(left_out))


def _entries(documents: Iterable[Json]) -> Iterator[JsonObject]:
    for document in documents:
        entries = document.get("tools") if isinstance(document, dict) else document
        if isinstance(entries, list):
            yield from (entry for entry in entries if isinstance(entry, dict))


def _is_built_in(entry: JsonObject, defined: Sequence[ToolDefinition]) -> bool:
    kind = entry.get("type")
    if not isinstance(kind, str):
        return not defined and entry.keys().isdisjoint(_FUNCTION_GROUPS)
    has_schema = any(tool.parameters is not None for tool in defined)
    return kind == "namespace" or not (has_schema or kind in ("function", "object"))


def _labels(entry: JsonObject, defined: Sequence[ToolDefinition]) -> list[str]:
    if not isinstance(kind := entry.get("type"), str):
        return [name for name, settings in entry.items() if settings is not None]
    name = entry.get("server_label") or entry.get("name") or (defined and defined[0].name)
    return [f"{name} ({kind})" if name else kind]
