"""Writes GitHub Markdown for reports, reviews and the Action. Every result is also inert in a CI log.

`text`, `code`, `text_with_code` and `fenced` escape plain text. The other functions take what those return.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from replaygate.report.render.escaping import inert

SIGNS = ("✅", "❌", "⚠️")
"""By exit status."""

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


def text_with_code(plain: str) -> str:
    """Prose of our own, in which what stands between backticks can be copied exactly."""
    pieces = enumerate(plain.split("`"))
    return " ".join(code(piece) if index % 2 else text(piece) for index, piece in pieces if piece)


def heading(level: int, markup: str, *, status: int | None = None) -> str:
    return f"{'#' * level} {'' if status is None else f'{SIGNS[status]} '}{markup}"


def bold(markup: str) -> str:
    return f"**{markup}**"


def bullet(markup: str, *, nested: bool = False) -> str:
    return f"{'  ' if nested else ''}- {markup}"


def folded(label: str, body: str) -> str:
    """A section that opens on a click. `body` comes from `blocks`."""
    return f"<details><summary>{label}</summary>\n\n{body}</details>"


def blocks(parts: Iterable[str]) -> str:
    """Each part that is not empty, followed by a blank line."""
    return "".join(f"{part}\n\n" for part in parts if part)


def size(markup: str) -> int:
    """In bytes, as GitHub's limits are."""
    return len(markup.encode(errors="backslashreplace"))


def within(parts: Sequence[str], room: int, *, gap: int = 0) -> list[str]:
    """As many of the first parts as fit in `room` bytes, with `gap` more after each.

    A part is never cut: half a code block would turn the text after it into markup.
    """
    return list(parts[: bisect_right(list(accumulate(size(part) + gap for part in parts)), room)])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    # A bar ends a cell even inside code.
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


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
