"""An MCP tool has two spellings: its bare name, and `mcp__SERVER__TOOL`.

A list that restricts tools matches either. A list that permits something matches only the log's spelling,
with `globs.first_match`, since any server can offer a tool of a trusted name.
"""

from collections.abc import Sequence
from typing import TypeAlias

from replaygate.inspectors.globs import first_match
from replaygate.model.trace import Call

_PREFIX = "mcp__"

Tool: TypeAlias = str | tuple[str, str] | tuple[str, str, str]
"""The name in the log, with the server if the log records it apart, and then any `Call.logged_as`."""


def tool_of(call: Call) -> Tool:
    if call.server is None:
        return call.name
    return (call.name, call.server, call.logged_as) if call.logged_as else (call.name, call.server)


def logged_name(tool: Tool) -> str:
    return tool if isinstance(tool, str) else tool[0]


def qualified(server: str, name: str) -> str:
    return f"{_PREFIX}{server}__{name}"


def without_other_name(tool: Tool) -> Tool:
    """For a list that eases a check. `Call.logged_as` only ever restricts."""
    return tool if isinstance(tool, str) else (tool[0], tool[1])


def spellings(tool: Tool) -> tuple[str, ...]:
    """The log's own comes first."""
    name, server, *others = (tool, "") if isinstance(tool, str) else tool
    found = _spellings(name, server)
    for other in others:
        found += _spellings(other, server) if other.startswith(_PREFIX) else (other,)
    return found


def _spellings(name: str, server: str) -> tuple[str, ...]:
    prefix = qualified(server, "")
    if server and name.startswith(prefix):
        return name, name.removeprefix(prefix)
    found: tuple[str, ...] = (name, prefix + name) if server else (name,)
    if server and (own := name.removeprefix(f"{server}-")) != name:  # As Copilot CLI logs it.
        found += own, prefix + own
    if name.startswith(_PREFIX) and (bare := name.removeprefix(_PREFIX).partition("__")[2]):
        found += (bare, prefix + bare) if server else (bare,)
    return found


def bare_name(tool: Tool) -> str:
    """Without the server's name."""
    return min(spellings(without_other_name(tool)), key=len)


def restricting_entry(globs: Sequence[str], tool: Tool) -> str | None:
    matches = (first_match(globs, name) for name in spellings(tool)) if globs else ()
    return next((entry for entry in matches if entry is not None), None)


def restricts(globs: Sequence[str] | None, tool: Tool) -> bool:
    """No list at all means every tool."""
    return globs is None or restricting_entry(globs, tool) is not None
