"""The conversation so far, from the session file that a Claude Code hook is pointed at."""

import os
from collections import Counter
from itertools import groupby

from msgspec.structs import asdict

from replaygate.errors import InputError
from replaygate.model.trace import Call, Event, JsonObject
from replaygate.traces import Source, read_source, to_messages


def read_history(event: JsonObject) -> JsonObject | None:
    """A live call's `context` and `usage`. None unless all is read: a gap could hide a forbidden order."""
    path, agent = event.get("transcript_path"), event.get("agent_id")
    if type(path) is not str:
        return None
    files = [os.path.expanduser(path)]
    if agent is not None:
        # A sub-agent's event names its parent's file, which lacks the sub-agent's own calls.
        if (own := _of_sub_agent(files[0], agent)) is None:
            return None
        files.append(own)
    events: list[Event] = []
    usage: Counter[str] = Counter()
    for file in files:
        if not os.path.isfile(file):
            return None
        for trace in read_source(Source(file, file), input_format="claude-code"):
            if isinstance(trace, InputError):
                return None
            events += trace.events
            usage.update(asdict(trace.usage) if trace.usage else {})
    context = {"messages": _as_messages(_before(events, event.get("tool_use_id")))}
    return {"context": context, "usage": dict(usage) or None}


def _of_sub_agent(parent: str, agent: object) -> str | None:
    """A workflow's sub-agents lie deeper than the others, in `subagents/workflows/RUN/`."""
    name, top = f"agent-{agent}.jsonl", os.path.join(parent.removesuffix(".jsonl"), "subagents")
    found = [os.path.join(folder, name) for folder, _, files in os.walk(top) if name in files]
    return found[0] if len(found) == 1 else None


def _before(events: list[Event], call_id: object) -> list[Event]:
    """The file may already hold the call itself, and the ones that are to run after it."""
    for step, event in reversed(list(enumerate(events))):
        if isinstance(event, Call) and call_id and event.id == call_id and event.result is None:
            later = [each for each in events[step:] if isinstance(each, Call) and each.result is not None]
            return [*events[:step], *later]
    return events


def _as_messages(events: list[Event]) -> list[JsonObject]:
    """Chat messages cannot say that a call failed or never ran, so such a call takes another format."""
    messages: list[JsonObject] = []
    runs = groupby(events, lambda each: isinstance(each, Call) and (each.error or each.consent == "refused"))
    for went_wrong, group in runs:
        if not went_wrong:
            messages += to_messages(group)
            continue
        for call in (each for each in group if isinstance(each, Call)):
            write = _refused if call.consent == "refused" else _failed
            messages += write(call, f"unfinished_{len(messages)}")
    return messages


def _refused(call: Call, call_id: str) -> list[JsonObject]:
    return [
        {"type": "mcp_approval_request", "id": call_id, "name": call.name, "arguments": call.arguments},
        {"type": "mcp_approval_response", "approval_request_id": call_id, "approve": False},
    ]


def _failed(call: Call, call_id: str) -> list[JsonObject]:
    use = {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": call.result, "is_error": True}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
