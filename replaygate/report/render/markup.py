"""Keeps any text as text in GitHub Markdown. Every result is also inert in a CI log."""

import re
from collections.abc import Iterable, Sequence

from replaygate.report.render.escaping import inert

# GitHub finds mentions, references, addresses, commits, emoji and maths after it has read the backslashes,
# so only a code span stops them.
_ACTIVE_WORD = re.compile(r"[@#$|`]|://|www\.|gh-\d|:[\w+-]+:|(?<![^\W_])[0-9a-f]{7,}(?![^\W_])", re.I)
_PUNCTUATION = re.compile(r"[\\*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=:]))")


def text(plain: str) -> str:
    """Prose on one line. A word that GitHub would act on is shown as code."""
    words = (
        _span(word) if _ACTIVE_WORD.search(word) else _PUNCTUATION.sub(r"\\\g<0>", word)
        for word in inert(plain).split()
    )
    return _BLOCK_START.sub(r"\1\\", " ".join(words))


def code(plain: str) -> str:
    """An inline code span. Keep it apart from another with a space."""
    return _span(inert(plain) or " ")


def cell(markup: str) -> str:
    """Makes what `text` and `code` returned fit for a table, where a bar ends a cell even inside code."""
    return markup.replace("|", "\\|")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell is Markdown already, as from `text` or `code`."""
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def fenced(plain: str, language: str = "text") -> str:
    """A code block, which keeps line breaks. It must start at the left margin."""
    body = "\n".join(map(inert, plain.split("\n")))
    fence = "`" * max(3, _longest_run(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _span(content: str) -> str:
    ticks = "`" * (_longest_run(content) + 1)
    pad = " " if content.strip(" ") and (content[0] in "` " or content[-1] in "` ") else ""
    return f"{ticks}{pad}{content}{pad}{ticks}"


def _longest_run(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
