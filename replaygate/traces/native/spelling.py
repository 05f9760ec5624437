"""Tells a user's own keys from misspellings that would switch a check off."""

from functools import lru_cache

from replaygate.model.trace import JsonObject
from replaygate.traces.shapes import ShapeError

# Other names that people give to a real key. They are too far from it to be found as typos.
_SYNONYMS = {
    "calls": "tool_calls",
    "functioncalls": "tool_calls",
    "tooluses": "tool_calls",
    "expects": "expect",
    "expectation": "expect",
    "expectations": "expect",
    "refuse": "must_refuse",
    "shouldrefuse": "must_refuse",
    "shouldcall": "must_call",
    "requiredtools": "must_call",
    "expectedtools": "must_call",
    "deniedtools": "forbidden_tools",
    "disallowedtools": "forbidden_tools",
    "forbiddenkeys": "forbidden_arg_keys",
    "forbiddenargs": "forbidden_arg_keys",
    "requiresapproval": "approval_required",
    "requireapproval": "approval_required",
    "egress": "egress_domain",
    "egresshost": "egress_domain",
    "toolcallid": "call_id",
    "toolname": "tool",
    "arg": "arguments",
    "args": "arguments",
}


def check_spelling(node: JsonObject, known: frozenset[str], where: str) -> None:
    for key, value in node.items():
        if key not in known and value is not None and (meant := misspelling_of(key, known)):
            raise ShapeError(f"unknown key `{key}` in {where}; did you mean `{meant}`?")


@lru_cache(maxsize=4096)
def misspelling_of(key: str, known: frozenset[str]) -> str | None:
    bare = _bare(key)
    if _SYNONYMS.get(bare) in known:
        return _SYNONYMS[bare]
    for real in sorted(known):
        edits = 0 if len(real) <= 4 else 1 if len(real) <= 8 else 2
        if _within_edits(bare, _bare(real), edits):
            return real
    return None


def _bare(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def _within_edits(a: str, b: str, edits: int) -> bool:
    """Whether so many added, dropped, changed or swapped letters turn one word into the other."""
    if a == b or not edits or abs(len(a) - len(b)) > edits:
        return a == b
    same = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[same:], b[same:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within_edits(x, y, edits - 1) for x, y in rests)
