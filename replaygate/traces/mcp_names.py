"""Finds the MCP tool behind a call of a dispatcher tool, so that a policy can restrict it."""

from collections.abc import Iterable

from replaygate.inspectors.toolnames import qualified
from replaygate.model.trace import Call
from replaygate.traces.calls import keep_generic_name
from replaygate.traces.registry import DISPATCHERS
from replaygate.traces.shapes import as_id, first_of

NOT_PLAIN_NAMES = frozenset({"", *DISPATCHERS})
"""A reader's fast path leaves these to the full one. One look-up also serves as its test for no name."""


def name_dispatched_tools(calls: Iterable[Call]) -> None:
    """For calls whose arguments are whole. Their names and arguments stay as logged."""
    for call in calls:
        if call.name in DISPATCHERS:
            dispatcher = DISPATCHERS[call.name]
            tool = as_id(first_of(call.arguments, *dispatcher.tool_keys))
            if server := as_id(first_of(call.arguments, *dispatcher.server_keys)):
                call.server = server
                tool = tool and qualified(server.removeprefix(dispatcher.server_prefix), tool)
            keep_generic_name(call, tool)
