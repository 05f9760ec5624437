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


def spellings(tool: Tool) -> tuple[str, ...]:
    """The log's own comes first."""
    name, server, *generic = (tool, "") if isinstance(tool, str) else tool
    prefix = f"{_PREFIX}{server}__"
    if server and name.startswith(prefix):
        return name, name.removeprefix(prefix), *generic
    qualified: tuple[str, ...] = (prefix + name,) if server else ()
    if server and (own := name.removeprefix(f"{server}-")) != name:  # As Copilot CLI logs it.
        qualified += own, prefix + own
    bare = name.removeprefix(_PREFIX).partition("__")[2] if name.startswith(_PREFIX) else ""
    return (name, *qualified, bare, *generic) if bare else (name, *qualified, *generic)


def bare_name(tool: Tool) -> str:
    """Without the server's name."""
    return min(spellings(tool if isinstance(tool, str) else (tool[0], tool[1])), key=len)


def restricting_entry(globs: Sequence[str], tool: Tool) -> str | None:
    matches = (first_match(globs, name) for name in spellings(tool)) if globs else ()
    return next((entry for entry in matches if entry is not None), None)


def restricts(globs: Sequence[str] | None, tool: Tool) -> bool:
    """No list at all means every tool."""
    return globs is None or restricting_entry(globs, tool) is not None
