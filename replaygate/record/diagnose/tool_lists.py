"""Takes a file of tools apart by tool, in any provider's shape, and puts a mixture of two together."""

import json
from collections.abc import Container, Iterator, Sequence

from replaygate.model.trace import Json
from replaygate.traces import load_tools


def entries_by_name(document: Json) -> dict[str, Json]:
    """Each entry as it is written. A provider's built-in tool that has no name goes by its type."""
    entries: dict[str, Json] = {}
    for entry in _entries(document):
        name = _label(entry)
        entries[f"{name} ({len(entries) + 1})" if name in entries else name] = entry
    return entries


def as_lines(entry: Json) -> bytes:
    """Keys keep their order, since the model sees it."""
    text = "" if entry is None else json.dumps(entry, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def in_order(leading: Sequence[str], other: Sequence[str], present: Container[str]) -> list[str]:
    """The order of `leading`. A name that only `other` has follows the one that it follows there."""
    names = list(leading)
    for index, name in enumerate(other):
        if name not in names:
            names.insert(names.index(other[index - 1]) + 1 if index else 0, name)
    return [name for name in names if name in present]


def _entries(node: Json) -> Iterator[Json]:
    if isinstance(node, list):
        for child in node:
            yield from _entries(child)
    elif node is not None:
        group = _group_in(node)
        yield from [node] if group is None else _entries(group)


def _group_in(node: Json) -> Json:
    """What a wrapper such as `{"functionDeclarations": […]}` holds. None for a tool's own entry."""
    if not isinstance(node, dict) or "name" in node or "type" in node:
        return None
    if isinstance(node.get("tools"), list):
        return node["tools"]
    names = _names([node]) or _names(node)
    return next((child for child in node.values() if names and _names(child) == names), None)


def _names(document: Json) -> list[str]:
    return [tool.name for tool in load_tools(document).tools]


def _label(entry: Json) -> str:
    if isinstance(entry, dict) and isinstance(entry.get("name"), str):
        return str(entry["name"])
    return ", ".join(_names([entry])) or str(entry.get("type") or ", ".join(entry))
