"""Tells JSON Lines from a JSON document, and splits a document into records."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import MAX_DEPTH
from replaygate.text import without_bom
from replaygate.traces.io import lines as jsonl
from replaygate.traces.io.lines import BUFFER, MAX_DOCUMENT, MAX_LINE, Record, is_whole
from replaygate.traces.io.sources import is_cassette

_HEAD_LINES = 64
_NEXT_BRACKET = rb'(?s)(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])'


def read_text(stream: IO[bytes], name: str, seekable: bool) -> Iterator[Record]:
    """Decides between JSON Lines and a document by what the first lines hold."""
    lines = jsonl.bounded_lines(stream)
    head = _through_next_text(lines)
    if not head:
        return
    if head[0].startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in head[0][:2]:
        raise InputError(name, 1, "the file is UTF-16 or binary; save it as UTF-8")
    head[0] = without_bom(head[0])
    opening = head[-1].lstrip()[:1]
    if len(head[-1]) > MAX_LINE:
        # Nothing in the first 64 MiB tells an overlong row from a compact document; the name may.
        as_lines = opening != b"[" and (opening != b"{" or ".jsonl" in name or ".ndjson" in name)
    elif opening == b"{" and is_whole(head[-1]):
        as_lines = True
    else:
        as_lines = _shows_lines(head, lines)
        if opening not in (b"{", b"[") and is_cassette(b"".join(head)):
            from replaygate.traces.io.cassettes import read_cassette

            yield from read_cassette(_read_document(b"".join(head), stream, name, seekable), name)
            return
        if not as_lines and opening not in (b"{", b"[", b""):
            from replaygate.traces.io.textlogs import read_text_log

            yield from read_text_log(head, lines, name)
            return
    if as_lines:
        yield from jsonl.read_lines(chain(head, lines), name, 1)
    else:
        yield from _split_document(_read_document(b"".join(head), stream, name, seekable), name)


def _through_next_text(lines: Iterator[bytes]) -> list[bytes]:
    taken = []
    for line in lines:
        taken.append(line)
        if line.strip() or len(line) > MAX_LINE or len(taken) == BUFFER:
            break
    return taken


def _shows_lines(head: list[bytes], lines: Iterator[bytes]) -> bool:
    """No document has two whole values on neighbouring lines, or one on the last of several lines."""
    first, size = head[-1], 0
    previous_is_whole = False
    for count in range(_HEAD_LINES):
        more = _through_next_text(lines)
        head += more
        if not more or not more[-1].strip():
            return previous_is_whole
        whole = is_whole(more[-1])
        if whole and (previous_is_whole or (count == 0 and is_whole(first))):
            return True
        previous_is_whole = whole
        size += len(more[-1])
        if size > MAX_LINE:
            return count == 0 and first.strip() not in (b"{", b"[")
    return False


def _read_document(head: bytes, stream: IO[bytes], name: str, seekable: bool) -> bytes:
    """Measures first where it can, so that a bomb is refused without being held in memory."""
    start, size = stream.tell() if seekable else 0, len(head)
    chunks = [head]
    for chunk in iter(partial(stream.read, BUFFER), b""):
        size += len(chunk)
        if size > MAX_DOCUMENT:
            raise InputError(name, None, jsonl.DOCUMENT_TOO_LARGE)
        if size <= MAX_LINE or not seekable:
            chunks.append(chunk)
    if size > MAX_LINE and seekable:
        stream.seek(start)
        chunks = [head, stream.read(size - len(head))]
    return b"".join(chunks)


def _split_document(data: bytes, name: str) -> Iterator[Record]:
    """Each top-level object, or element of a top-level array, with the line where it starts."""
    line, counted = 1, 0
    for start, end, fault in _value_ranges(data):
        line += data.count(b"\n", counted, start)
        counted = start
        value = InputError(name, line, fault) if fault else jsonl.parse_record(data[start:end], name, line)
        yield line, value, end - start


def _value_ranges(data: bytes) -> Iterator[tuple[int, int, str | None]]:
    next_bracket = re.compile(_NEXT_BRACKET).match
    position, in_array, separator = 0, False, b""
    while True:
        found = next_bracket(data, position)
        start = found.start(1) if found else len(data)
        bracket, gap = data[start : start + 1], data[position:start]
        lacks_comma = separator and bracket in (b"[", b"{") and not gap.strip()
        if lacks_comma or gap.strip() not in (b"", separator):
            place = start - len(gap.lstrip(b", \t\r\n"))
            yield place, place, "invalid JSON: expected an object or an array, with one comma between two"
        if not bracket:
            if in_array:
                yield start, start, "the JSON is cut short (the array is never closed)"
            return
        if bracket == (b"]" if in_array else b"["):
            position, in_array, separator = start + 1, not in_array, b""
            continue
        position, depth = start + 1, int(bracket in b"[{")
        while 0 < depth <= MAX_DEPTH * 100 and (found := next_bracket(data, position)):
            position = found.end()
            depth += 1 if found[1] in b"[{" else -1
        if depth:
            yield start, len(data), None
            return
        yield start, position, None
        separator = b"," if in_array else b""
