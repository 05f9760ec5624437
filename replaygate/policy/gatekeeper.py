"""Reads the small allowlist-and-denylist shape that run-time gatekeepers use, as format 1."""

import os

from replaygate.model.trace import JsonObject
from replaygate.policy.document import Node

_NAMES = {"type": "array", "items": {"type": "string", "minLength": 1}}
SCHEMA: JsonObject = {
    "type": "object",
    "additionalProperties": False,
    "required": ["version"],
    "properties": {
        "version": {"type": "string"},
        "allowlist": _NAMES,
        "denylist": _NAMES,
        "default_decision": {"enum": ["allow", "deny", "escalate"]},
        "llm_fallback": {
            "type": "object",
            "additionalProperties": False,
            "properties": {
                "enabled": {"type": "boolean"},
                "max_tokens": {"type": "integer", "minimum": 1},
                "timeout_seconds": {"type": "number", "exclusiveMinimum": 0},
            },
        },
    },
}
_OWN_KEYS = SCHEMA["properties"].keys() - {"version"}


def is_gatekeeper(root: Node) -> bool:
    return "format" not in root.value and not _OWN_KEYS.isdisjoint(root.value)


def as_format_1(root: Node) -> Node:
    settings = root.value
    decision = settings.get("default_decision", root.holding("escalate"))
    fallback = settings.get("llm_fallback", root.holding({}))
    asks_judge = fallback.plain().get("enabled", False)
    default = "review" if asks_judge or decision.value == "escalate" else decision.value
    tools = {
        "allow": settings.get("allowlist", root.holding([])),
        "deny": settings.get("denylist", root.holding([])),
        "default": decision.holding(default),
    }
    sections = {
        "format": root.holding(1),
        "name": root.holding(os.path.splitext(os.path.basename(root.file.rpartition(":")[2]))[0]),
        "version": settings.get("version", root.holding("")),
        "tools": root.holding(tools),
    }
    if asks_judge:
        limits = {key: node for key, node in fallback.value.items() if key != "enabled"}
        judge = {"tools": fallback.holding([]), "unlisted": fallback.holding(True)}
        judge["on_failure"] = decision.holding("deny" if decision.value == "deny" else "review")
        sections["judge"] = fallback.holding(limits | judge)
    return root.holding(sections)
