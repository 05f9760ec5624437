"""The conversation so far, from the session file that a Claude Code hook is pointed at."""

import os
from itertools import groupby

from replaygate.errors import InputError
from replaygate.model.trace import Call, Event, JsonObject
from replaygate.traces import Source, read_source, to_messages


def read_history(event: JsonObject) -> list[JsonObject] | None:
    """As `context.messages`. None unless all of it can be read, since a gap could hide a forbidden order."""
    path, agent = event.get("transcript_path"), event.get("agent_id")
    if type(path) is not str:
        return None
    files = [os.path.expanduser(path)]
    if agent is not None:
        # A sub-agent's event names its parent's file, which lacks the sub-agent's own calls.
        files.append(os.path.join(files[0].removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl"))
    events: list[Event] = []
    for file in files:
        if not os.path.isfile(file):
            return None
        for trace in read_source(Source(file, file), input_format="claude-code"):
            if isinstance(trace, InputError):
                return None
            events += trace.events
    return _as_messages(_before(events, event.get("tool_use_id")))


def _before(events: list[Event], call_id: object) -> list[Event]:
    """The file may already hold the call itself, and the ones that are to run after it."""
    for step, event in reversed(list(enumerate(events))):
        if isinstance(event, Call) and call_id and event.id == call_id and event.result is None:
            later = [each for each in events[step:] if isinstance(each, Call) and each.result is not None]
            return [*events[:step], *later]
    return events


def _as_messages(events: list[Event]) -> list[JsonObject]:
    messages: list[JsonObject] = []
    runs = groupby(events, lambda each: isinstance(each, Call) and each.consent == "refused")
    for was_refused, group in runs:
        if not was_refused:
            messages += to_messages(group)
            continue
        # Chat messages cannot say that a call never ran. These two items can.
        for call in (each for each in group if isinstance(each, Call)):
            request = {"type": "mcp_approval_request", "id": f"refused_{len(messages)}"}
            reply = {"type": "mcp_approval_response", "approval_request_id": request["id"], "approve": False}
            messages += [request | {"name": call.name, "arguments": call.arguments}, reply]
    return messages
