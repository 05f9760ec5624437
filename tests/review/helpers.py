import json

from replaygate.engine import Gate
from replaygate.policy.document import parse_document
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.diff.policy import diff_policies


def compiled(sections):
    """`arguments.schemas` holds the definitions themselves."""
    settings = {"format": 1, "name": "test", "version": "1", "tools": {"default": "allow"}} | sections
    root = parse_document(json.dumps(settings, indent=1).encode(), "policy.json", [])
    if "schemas" in sections.get("arguments", {}):
        root.child("arguments").child("schemas").value = (sections["arguments"]["schemas"],)
    return Gate(ResolvedPolicy(root, []))


def changes(old, new):
    return diff_policies(compiled(old), compiled(new)).changes


def kinds(old, new):
    return {change.kind for change in changes(old, new)}
