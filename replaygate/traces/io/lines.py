"""JSON Lines, and the limits on the size of input."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, TypeAlias

from replaygate.errors import InputError
from replaygate.inspectors.jsonfaults import json_fault
from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json
from replaygate.model.trace import Json
from replaygate.text import without_bom
from replaygate.traces.io.pasted import json_leftover

MAX_LINE = 64 << 20
MAX_DOCUMENT = 512 << 20
DOCUMENT_TOO_LARGE = f"the JSON document is larger than the limit of {MAX_DOCUMENT >> 20} MiB"
MAX_BLANK_LINES = 1_000_000
BUFFER = 1 << 18

Record: TypeAlias = tuple[int, Json, int]
"""A line number, the value that starts there or an InputError, and its size in bytes."""


def bounded_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """A line past the limit arrives in parts; the allowance is for its CRLF."""
    return iter(partial(stream.readline, MAX_LINE + 2), b"")


def read_lines(lines: Iterable[bytes], name: str, first: int) -> Iterator[Record]:
    lines, last_text = iter(lines), first - 1
    for number, line in enumerate(lines, first):
        if len(line) > MAX_LINE and len(line.rstrip(b"\r\n")) > MAX_LINE:
            cause = f"the line is longer than the limit of {MAX_LINE >> 20} MiB"
            yield number, InputError(name, number, cause), 0
            _skip_rest(line, lines, name, number)
            continue
        if line.isspace():
            if number - last_text > MAX_BLANK_LINES:
                cause = f"more blank lines in a row than the limit of {MAX_BLANK_LINES:,}"
                raise InputError(name, number, f"{cause}; the rest was not read")
            continue
        last_text = number
        try:
            value = parse_json(line)
        except ValueError:
            # Files that were joined with `cat` keep their byte order marks.
            text = without_bom(line).rstrip()
            if not text:
                continue
            value = parse_record(text, name, number)
        yield number, value, len(line)


def parse_record(data: bytes, name: str, line: int) -> Json:
    """The value, or an InputError at the line of the fault."""
    try:
        return parse_json(data)
    except ValueError as error:
        kind, cause, down, column = json_fault(error)
    if kind == "too_deep":
        cause = f"the JSON is nested deeper than the limit of {MAX_DEPTH} levels"
    elif kind == "cut_short":
        cause = f"the JSON is cut short ({cause})"
    elif kind == "not_utf8":
        cause = f"the text is not UTF-8 (column {column}); save the file as UTF-8"
    else:
        cause = f"invalid JSON: {json_leftover(data, down, column) or cause} (column {column})"
    return InputError(name, line + down - 1, cause)


def is_whole(line: bytes) -> bool:
    try:
        return isinstance(parse_json(line), dict | list)
    except ValueError:
        return False


def _skip_rest(part: bytes, lines: Iterator[bytes], name: str, number: int) -> None:
    size = len(part)
    while part and not part.endswith(b"\n"):
        if size > MAX_DOCUMENT:
            raise InputError(name, number, f"no line end in {MAX_DOCUMENT >> 20} MiB; the rest was not read")
        part = next(lines, b"")
        size += len(part)
