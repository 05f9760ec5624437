"""Words a diff of tool definitions for a reviewer."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import JsonObject
from replaygate.report.render.wording import counted
from replaygate.review.diff.acceptance import Outcome
from replaygate.review.diff.tools import ToolChange
from replaygate.review.pages import Group, Item, Line, Page

_MAX_SENTENCES = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n\n+")
# Each heading has its kinds of change and, if they fail the review, the noun that counts them.
_GROUPS = {
    "Forbidden by the policy": (("forbidden",), "forbidden addition"),
    "Breaking": (("removed", "required", "narrowed"), "breaking change"),
    "Unclassified": (("unclassified",), "unclassified change"),
    "Not checked by the policy": (("unchecked",), None),
    "Added or widened": (("added", "optional", "widened"), None),
    "Reworded": (("reworded",), None),
}


def tools_diff_page(
    changes: Sequence[ToolChange], title: str, digest: str, accepted: Sequence[str], scanner: SecretScanner
) -> Page:
    groups, objections = [], []
    for heading, (kinds, objection) in _GROUPS.items():
        items = [_item(change, scanner.mask) for change in changes if change.kind in kinds]
        groups.append(Group(heading, items, colour="red" if objection else None))
        if items and objection:
            objections.append(counted(len(items), objection))
    outcome = Outcome(objections, digest, accepted)
    closing = outcome.lines("no change breaks a call" if changes else "the tools are the same")
    data = outcome.data() | {"changes": list(map(_data, changes))}
    return Page(title, groups, closing, outcome.passed, data, [scanner])


def _item(change: ToolChange, mask: Callable[[str], str]) -> Item:
    name = change.tool if change.argument is None else f"{change.tool}({change.argument})"
    location = "" if change.line is None else f" ({change.line})"
    # Masked whole, because a secret can span what is about to be split.
    old, new = map(mask, change.wording or ("", ""))
    return Item(name, change.text + location, list(_changed_sentences(old, new)))


def _changed_sentences(old: str, new: str) -> Iterator[Line]:
    """The sentences that differ, whole: a model reads all of a description, so the reviewer must too."""
    before, after = ([each for each in _SENTENCE_END.split(text) if each] for text in (old, new))
    spans = [(before, after)]
    if max(len(before), len(after)) <= _MAX_SENTENCES:
        edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        spans = [(before[a:b], after[c:d]) for edit, a, b, c, d in edits if edit != "equal"]
    for gone, added in spans:
        yield from (Line("was:", sentence) for sentence in gone)
        yield from (Line("now:" if old else "says:", sentence) for sentence in added)


def _data(change: ToolChange) -> JsonObject:
    old, new = change.wording or (None, None)
    return {
        "tool": change.tool,
        "argument": change.argument,
        "kind": change.kind,
        "fails": any(change.kind in kinds for kinds, objection in _GROUPS.values() if objection),
        "message": change.text,
        "old_description": old or None,
        "new_description": new or None,
        "policy": change.line and str(change.line),
    }
