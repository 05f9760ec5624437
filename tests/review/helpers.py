import json

from replaygate.engine import Gate
from replaygate.policy.document import parse_document
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.diff.policy import diff_policies


def compiled(sections):
    """`arguments.schemas` holds the definitions themselves."""
    settings = {"format": 1, "name": "test", "version": "1", "tools": {"default": "allow"}} | sections
    policy = ResolvedPolicy(parse_document(json.dumps(settings, indent=1).encode(), "policy.json", []), [])
    if "schemas" in sections.get("arguments", {}):
        policy.settings["arguments"]["schemas"] = (sections["arguments"]["schemas"],)
    return Gate(policy)


def changes(old, new):
    return diff_policies(compiled(old), compiled(new)).changes


def kinds(old, new):
    return {change.kind for change in changes(old, new)}
