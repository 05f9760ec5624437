"""LangGraph's `updates` stream, which names each node that ran, even one that added no message."""

import re

from replaygate.model.trace import Json, JsonObject

_RUNS_TOOLS = re.compile(r"(?i)tool|action|exec")


def is_bare_update(record: JsonObject, step: Json) -> bool:
    """For a record with no message and no sign of a call. `step` is the latest one that had messages."""
    node, change = _update(record)
    if node is None:
        return False
    values = change.values() if type(change) is dict else [change]
    if node == "__interrupt__" or all(value in (None, [], {}) for value in values):
        return True
    # What a node for tools leaves in the state may be the only record of a call.
    return type(change) is dict and not _RUNS_TOOLS.search(node) and _adds_messages(step)


def _update(record: Json) -> tuple[str | None, Json]:
    """The node, and its change to the state."""
    if type(record) is dict and record.get("type") == "updates":
        record = record.get("data")
    nodes = [pair for pair in record.items() if pair[0] != "__metadata__"] if type(record) is dict else []
    return nodes[0] if len(nodes) == 1 else (None, None)


def _adds_messages(step: Json) -> bool:
    _, change = _update(step)
    return type(change) is dict and any("messages" in key for key in change)
