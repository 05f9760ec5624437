"""A review's report, and its three formats. All that it says is masked and escaped here."""

import io
import unicodedata
from collections.abc import Callable, Iterator, Sequence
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


class Page(Struct):
    title: str
    groups: list[Group]
    closing: list[Line]
    passed: bool
    data: JsonObject
    """The same for programs."""
    scanners: Sequence[SecretScanner] = ()
    """They mask the page as it is written."""

    @property
    def status(self) -> int:
        return 0 if self.passed else 1

    def write(self, output_format: str, out: TextIO) -> None:
        write_page(self, output_format, out, self.scanners)

    def markdown(self) -> str:
        out = io.StringIO()
        self.write("markdown", out)
        return out.getvalue()


def masked_by(scanners: Sequence[SecretScanner], text: str) -> str:
    for scanner in scanners:
        text = scanner.mask(text)
    return text


def write_page(page: Page, output_format: str, out: TextIO, scanners: Sequence[SecretScanner]) -> None:
    def mask(text: str) -> str:
        return text if isinstance(text, Verbatim) else masked_by(scanners, text)

    def shown(text: str) -> str:
        return _escape_invisible(mask(text))

    if output_format == "json":
        # The keys are the report's own, except in an example, which is already masked.
        out.write(f"{json_line(map_strings(page.data, mask, str))}\n")
    elif output_format == "markdown":
        out.write(_markdown(page, shown))
    else:
        _write_text(page, Terminal(out), shown)


def _escape_invisible(text: str) -> str:
    """Characters with no width can hide a look-alike name or an instruction from a reviewer."""
    if text.isascii():
        return text
    return "".join(
        c.encode("unicode_escape").decode() if unicodedata.category(c) == "Cf" else c for c in text
    )


def _write_text(page: Page, terminal: Terminal, shown: Callable[[str], str]) -> None:
    def joined(*parts: str) -> str:
        return " ".join(shown(part) for part in parts if part)

    terminal.line(shown(page.title), bold=True)
    for group in (group for group in page.groups if group.items or group.table[1:]):
        terminal.line()
        terminal.line(group.heading, bold=True, fg=group.colour)
        for item in group.items:
            terminal.line(joined(item.name, item.prose), indent=2, bold=True)
            for line in item.details:
                terminal.line(joined(*line), indent=4)
        widths = [max(map(len, column)) for column in zip(*group.table, strict=True)]
        for *figures, name in group.table:
            terminal.line("  ".join([*map(str.rjust, figures, widths), shown(name)]), indent=2)
    terminal.line()
    for line in page.closing:
        terminal.line(joined(*line))


def _markdown(page: Page, shown: Callable[[str], str]) -> str:
    def clipped(text: str) -> str:
        text = shown(text)
        return shorten(text, _MAX_MARKDOWN_LINE) + (" (cut)" if len(text) > _MAX_MARKDOWN_LINE else "")

    def rendered(line: Line) -> str:
        parts = [markup.text(clipped(line.prose)), line.code and markup.code(clipped(line.code))]
        return " ".join(filter(None, parts))

    title = markup.heading(3, markup.text(clipped(page.title)), status=page.status)
    blocks = list(_markdown_blocks(page, rendered))
    kept = markup.within(blocks, MAX_MARKDOWN_BYTES, gap=1)
    if len(kept) < len(blocks):
        kept.append("\nThe rest is left out here. The text and JSON formats have all of it.")
    return "\n".join([title, *kept, *(f"\n{rendered(line)}" for line in page.closing), ""])


def _markdown_blocks(page: Page, rendered: Callable[[Line], str]) -> Iterator[str]:
    for group in (group for group in page.groups if group.items or group.table[1:]):
        yield f"\n{markup.heading(4, markup.text(group.heading))}\n"
        for item in group.items:
            yield markup.bullet(f"{rendered(Line('', item.name))} {rendered(Line(item.prose))}").rstrip()
            yield from (markup.bullet(rendered(line), nested=True) for line in item.details)
        if group.table:
            rows = ([*map(markup.text, row[:-1]), rendered(Line("", row[-1]))] for row in group.table[1:])
            yield from markup.table(group.table[0], rows).split("\n")
