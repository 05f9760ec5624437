"""A review's report, and its three formats. All that it says is masked and escaped here."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, TextIO

from msgspec import Struct

from replaygate.inspectors.secrets import SecretScanner, map_strings
from replaygate.model.trace import JsonObject
from replaygate.report.render import markup
from replaygate.report.render.escaping import json_line
from replaygate.report.render.terminal import Terminal
from replaygate.text import shorten

FORMATS = ("text", "markdown", "json")
MAX_MARKDOWN_BYTES = 55_000
"""A pull-request comment holds 65,536 characters."""

_MAX_MARKDOWN_LINE = 1500


class Verbatim(str):
    """Text of our own making, such as a digest, which a policy's secret pattern must not hide."""

    __slots__ = ()


class Line(NamedTuple):
    prose: str
    code: str = ""


class Item(NamedTuple):
    name: str
    prose: str = ""
    details: Sequence[Line] = ()


class Group(NamedTuple):
    heading: str
    items: Sequence[Item] = ()
    table: Sequence[Sequence[str]] = ()
    """A header, then rows. The last column is a name, and the others are short."""
    colour: str | None = None

    def size(self) -> int:
        return len(self.items or self.table[1:])

    def title(self) -> str:
        return f"{self.heading} ({self.size():,})"


class Page(Struct):
    title: str
    groups: list[Group]
    closing: list[Line]
    passed: bool
    data: JsonObject
    """The same for programs."""
    scanners: Sequence[SecretScanner]
    """They mask the page as it is written."""

    @property
    def status(self) -> int:
        return 0 if self.passed else 1

    def write(self, output_format: str, out: TextIO) -> None:
        if output_format == "json":
            # The keys are the report's own, except in an example, which is already masked.
            out.write(f"{json_line(map_strings(self.data, partial(masked_by, self.scanners), str))}\n")
        elif output_format == "markdown":
            out.write(self.markdown())
        else:
            self._write_text(Terminal(out))

    def markdown(self) -> str:
        title = markup.heading(3, markup.text(self._shortened(self.title)), status=self.status)
        blocks = list(self._markdown_blocks())
        kept = markup.within(blocks, MAX_MARKDOWN_BYTES, gap=1)
        if len(kept) < len(blocks):
            kept.append("\nThe rest is left out here. The text and JSON formats have all of it.")
        return "\n".join([title, *kept, *(f"\n{self._markup(*line)}" for line in self.closing), ""])

    def _markdown_blocks(self) -> Iterator[str]:
        for group in filter(Group.size, self.groups):
            yield f"\n{markup.heading(4, markup.text(group.title()))}\n"
            for item in group.items:
                yield markup.bullet(f"{self._markup('', item.name)} {self._markup(item.prose)}").rstrip()
                yield from (markup.bullet(self._markup(*line), nested=True) for line in item.details)
            if group.table:
                rows = ([*map(markup.text, row[:-1]), self._markup("", row[-1])] for row in group.table[1:])
                yield from markup.table(group.table[0], rows).split("\n")

    def _markup(self, prose: str, code: str = "") -> str:
        parts = [markup.text(self._shortened(prose)), code and markup.code(self._shortened(code))]
        return " ".join(filter(None, parts))

    def _shortened(self, text: str) -> str:
        text = self._shown(text)
        return shorten(text, _MAX_MARKDOWN_LINE) + (" (cut)" if len(text) > _MAX_MARKDOWN_LINE else "")

    def _shown(self, *parts: str) -> str:
        return " ".join(_escape_invisible(masked_by(self.scanners, part)) for part in parts if part)

    def _write_text(self, terminal: Terminal) -> None:
        terminal.line(self._shown(self.title), bold=True)
        for group in filter(Group.size, self.groups):
            terminal.line()
            terminal.line(group.title(), bold=True, fg=group.colour)
            for item in group.items:
                terminal.line(self._shown(item.name, item.prose), indent=2, bold=True)
                for line in item.details:
                    terminal.line(self._shown(*line), indent=4)
            widths = [max(map(len, column)) for column in zip(*group.table, strict=True)]
            for *figures, name in group.table:
                terminal.line("  ".join([*map(str.rjust, figures, widths), self._shown(name)]), indent=2)
        terminal.line()
        for line in self.closing:
            terminal.line(self._shown(*line))


def masked_by(scanners: Sequence[SecretScanner], text: str) -> str:
    for scanner in () if isinstance(text, Verbatim) else scanners:
        text = scanner.mask(text)
    return text


def _escape_invisible(text: str) -> str:
    """Characters with no width can hide a look-alike name or an instruction from a reviewer."""
    if text.isascii():
        return text
    shown = (c.encode("unicode_escape").decode() if unicodedata.category(c) == "Cf" else c for c in text)
    return "".join(shown)
