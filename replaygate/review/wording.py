"""Phrases that several reviews use."""

from collections.abc import Iterable


def tool_words(glob: str, tool: str) -> str:
    if glob == tool:
        return tool
    return f"a tool such as {tool}" if glob == "*" else f"{glob} (such as {tool})"


def listed(items: Iterable[str], limit: int = 8) -> str:
    names = list(dict.fromkeys(items))
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
