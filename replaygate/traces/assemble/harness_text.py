"""Text that a harness puts into the user's turn. No person typed it, so it must never approve a call."""

import re

from replaygate.traces.registry import FORMATS

_TAGS = "|".join(tag for each in FORMATS for tag in each.harness_tags.split())
_OPENING_TAG = re.compile(f"<({_TAGS})(?: [^<>]{{0,500}})?>")
HARNESS_OPENINGS = tuple(opening for each in FORMATS for opening in each.harness_openings)


def split_harness_text(text: str) -> tuple[str, str]:
    """What a harness added to a user's turn, and what is left of it."""
    if text.startswith(HARNESS_OPENINGS):
        return text, ""
    added, typed, position = [], [], 0
    while opening := _OPENING_TAG.search(text, position):
        # The last closing tag counts, since the wrapped text may hold a forged one.
        closing = f"</{opening[1]}>"
        end = text.rfind(closing, opening.end())
        typed.append(text[position : opening.start()])
        position = len(text) if end < 0 else end + len(closing)
        added.append(text[opening.start() : position])
    if not added:
        return "", text
    return "\n".join(added), ("".join(typed) + text[position:]).strip()
