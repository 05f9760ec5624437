"""Stops a call to an MCP server that goes round the frameworks' tools, as one from a graph's node can."""

from typing import Any

from . import state
from .conversation import Conversation
from .patching import after_import, wrap


def install() -> None:
    after_import("mcp.client.session", lambda _: wrap("mcp.client.session:ClientSession.call_tool", _guard))


def _guard(call_tool: Any, session: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    # A tool that may run can have another name on its server.
    if not state.may_run(name) and not (Conversation.current and Conversation.current.tools_running):
        state.refuse(
            f"the agent's code calls the MCP tool {name} itself, so the fixture cannot answer it. "
            "Add it to `run_tools` if it may run"
        )
    return call_tool(session, name, *args, **kwargs)
