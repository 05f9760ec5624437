"""The step summary: a line for each part, then as many of their pages as GitHub has room for."""

from collections.abc import Sequence

from replaygate.action.parts import Part
from replaygate.report.formats.github import MAX_SUMMARY_BYTES
from replaygate.report.render import markup
from replaygate.text import fit

_ROOM_FOR_NOTICES = 1000
_TOO_LONG = "too long to show here. See the log or the report files."
_RESULTS = ("passed", "failed", "error")


def last_line(parts: Sequence[Part]) -> str:
    """Ends the log, which would otherwise end with the result of the traces alone."""
    return f"replaygate: {', '.join(f'{part.title.lower()} {_RESULTS[part.status]}' for part in parts)}."


def summary_page(parts: Sequence[Part], base: str | None) -> str:
    rows = [
        [part.title, _result(part.status), markup.text_with_code(fit(part.remark, 1000))] for part in parts
    ]
    title = markup.heading(1, f"replaygate: {_result(max(part.status for part in parts))}")
    blocks = [title, markup.table(["Part", "Result", "Note"], rows)]
    blocks += [f"Compared with commit {markup.code(base)}."] if base else []
    room = MAX_SUMMARY_BYTES - _ROOM_FOR_NOTICES - markup.size("\n\n".join(blocks))
    # A page is shown whole or not at all: cut inside a code block, it would turn later text into markup.
    pages = {}
    for part in sorted(parts, key=lambda part: markup.size(part.page)):
        if (size := markup.size(part.page)) <= room:
            room -= size
            pages[part.title] = part.page.strip()
        else:
            pages[part.title] = markup.bold(f"{part.title}: {_TOO_LONG}")
    blocks += [pages[part.title] for part in sorted(parts, key=lambda part: -part.status) if part.page]
    return "\n\n".join(blocks) + "\n"


def _result(status: int) -> str:
    return f"{markup.SIGNS[status]} {_RESULTS[status]}"
