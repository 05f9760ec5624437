"""Finds which tool a provider's error is about."""

import re
from collections.abc import Sequence

_INDEX = re.compile(r"\btools[.\[](\d{1,6})\b(?:\]?\.function_?[dD]eclarations[.\[](\d{1,6}))?")
# A name counts only where the error calls it a tool: `search`, `type` or `name` may be any word of it.
_NAMED = re.compile(
    r"""(?i)\b(?:function|tool)(?: name| named)?:? *(?:\\?['"`]([\w-]+)\\?['"`]|([a-z0-9]*_[\w-]+))"""
)
_ABOUT_DEFINITION = re.compile(r"(?i)schema|parameters|declaration|definition")


def refused_tool(error: str, sent_names: Sequence[str]) -> int | None:
    """The tool's position in the request. None unless the error points to exactly one."""
    found = set()
    for outer, inner in _INDEX.findall(error):
        # Gemini gathers all functions in its first tool, so only the inner index tells them apart.
        found.add(int(inner or outer))
    if _ABOUT_DEFINITION.search(error):
        names = {quoted or bare for quoted, bare in _NAMED.findall(error)}
        # A gateway may renumber the tools, but it keeps their names.
        found = {index for index, name in enumerate(sent_names) if name in names} or found
    return min(found) if len(found) == 1 and min(found) < len(sent_names) else None
