"""Pieces of HTML. `text` escapes; the others take what is already escaped, unless they say otherwise."""

from collections.abc import Iterable, Sequence
from html import escape

from replaygate.report.render.escaping import inert


def text(plain: str | None) -> str:
    return escape(inert(plain or ""))


def code(plain: str | None) -> str:
    return f"<code>{text(plain)}</code>"


def plain_list(kind: str, lines: Iterable[str]) -> str:
    """Escapes the lines. Without any, there is no list."""
    items = "".join(f"<li>{text(line)}</li>" for line in lines)
    return items and f'<ul class="{kind}">{items}</ul>'


def header_row(columns: Iterable[str]) -> str:
    cells = "".join(f'<th scope="col">{column}</th>' for column in columns)
    return f"<tr>{cells}</tr>\n"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell names its column, since a narrow screen shows a row as lines."""

    def row(name: str, *cells: str) -> str:
        pairs = zip(columns[1:], cells, strict=True)
        others = "".join(f'<td data-column="{column}">{cell}</td>' for column, cell in pairs)
        return f'<tr><th scope="row">{name}</th>{others}</tr>\n'

    body = "".join(row(*cells) for cells in rows)
    return f"<table><thead>{header_row(columns)}</thead><tbody>\n{body}</tbody></table>"


def filter_button(name: str, value: str, label: str, title: str = "") -> str:
    """Sets the filter `name` of the list. It escapes `value` and `title`."""
    target = f'data-filter="{name}" value="{text(value)}" title="{text(title)}"'
    return f'<button type="button" {target} aria-pressed="false">{label}</button>'
