"""Tells JSON Lines from a JSON document, and splits a document into records."""

import re
from collections.abc import Iterable, Iterator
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
_ENCODED_TWICE = (b'"{\\', b'"[{\\')
"""How a file opens when JSON text was handed to `json.dump`."""
_ARRAY_START = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*\[(?!\0)")
_NEXT_BRACKET = rb'(?s)(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])'


def read_text(stream: IO[bytes], name: str, seekable: bool) -> Iterable[Record]:
    """Decides between JSON Lines and a document by what the first lines hold."""
    if seekable and _is_one_long_array(stream, name):
        first = without_bom(stream.read(BUFFER))
        return _split_document(chain([first], _chunks(stream, name, len(first))), name)
    lines = jsonl.bounded_lines(stream)
    head = _through_next_text(lines)
    if not head:
        return ()
    if head[0].startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in head[0][:2]:
        raise InputError(name, 1, "the file is UTF-16 or binary; save it as UTF-8")
    head[0] = without_bom(head[0])
    opening = head[-1].lstrip()[:1]
    if len(head[-1]) > MAX_LINE:
        # Nothing in the first 64 MiB tells an overlong row from a compact document; the name may.
        as_lines = opening != b"[" and (opening != b"{" or ".jsonl" in name or ".ndjson" in name)
    elif (opening == b"{" and is_whole(head[-1])) or head[-1].startswith(_ENCODED_TWICE):
        as_lines = True
    else:
        as_lines = _shows_lines(head, lines)
        if opening not in (b"{", b"[") and is_cassette(b"".join(head)):
            from replaygate.traces.io.cassettes import read_cassette

            return read_cassette(b"".join(_document(b"".join(head), stream, name, seekable)), name)
        if not as_lines and opening not in (b"{", b"[", b""):
            from replaygate.traces.io.textlogs import read_text_log

            return read_text_log(head, lines, name)
    if as_lines:
        return jsonl.read_lines(chain(head, lines), name, 1)
    return _split_document(_document(b"".join(head), stream, name, seekable), name)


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


def _is_one_long_array(stream: IO[bytes], name: str) -> bool:
    """Whether the only line is an array, as `json.dump` writes it. The stream is left where it was."""
    start, first = stream.tell(), stream.readline(BUFFER)
    is_array = len(first) == BUFFER and _ARRAY_START.match(first) is not None
    has_ended = first.endswith(b"\n")
    for chunk in _chunks(stream, name, len(first)) if is_array else ():
        if not has_ended:
            _, line_end, chunk = chunk.partition(b"\n")
            has_ended = bool(line_end)
        if chunk.strip():
            is_array = False
            break
    stream.seek(start)
    return is_array


def _chunks(stream: IO[bytes], name: str, size: int) -> Iterator[bytes]:
    """The rest of a document, of which `size` bytes have been read."""
    for chunk in iter(partial(stream.read, BUFFER), b""):
        size += len(chunk)
        if size > MAX_DOCUMENT:
            raise InputError(name, None, jsonl.DOCUMENT_TOO_LARGE)
        yield chunk


def _document(head: bytes, stream: IO[bytes], name: str, seekable: bool) -> Iterator[bytes]:
    """Measures first, so that a bomb is refused before any work. For that, a pipe is held in memory."""
    if not seekable:
        return iter([head, *_chunks(stream, name, len(head))])
    start = stream.tell()
    for _ in _chunks(stream, name, len(head)):
        pass
    stream.seek(start)
    return chain([head], _chunks(stream, name, len(head)))


def _split_document(chunks: Iterator[bytes], name: str) -> Iterator[Record]:
    """Each top-level object, or element of a top-level array, with the line where it starts."""
    window = _Window(chunks)
    for start, end, fault in _value_ranges(window):
        line = window.line_at(start)
        text = bytes(memoryview(window.data)[start:end])
        yield (
            line,
            InputError(name, line, fault) if fault else jsonl.parse_record(text, name, line),
            len(text),
        )


class _Window:
    """The part of a document that has been read, and is still needed."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.data = bytearray()
        self.find_bracket = partial(re.compile(_NEXT_BRACKET).match, self.data)
        self._chunks = chunks
        self._line, self._counted = 1, 0

    def read_to_bracket(self, position: int) -> re.Match[bytes] | None:
        """For when `find_bracket` finds none. The text to search doubles, which keeps the time linear."""
        while True:
            before = len(self.data)
            for chunk in self._chunks:
                self.data += chunk
                if len(self.data) - before > before - position:
                    break
            if (found := self.find_bracket(position)) or len(self.data) == before:
                return found

    def line_at(self, position: int) -> int:
        self._line += self.data.count(b"\n", self._counted, position)
        self._counted = position
        return self._line

    def drop_before(self, position: int) -> None:
        self.line_at(position)
        del self.data[:position]
        self._counted = 0


def _value_ranges(window: _Window) -> Iterator[tuple[int, int, str | None]]:
    """Positions in the window, each good until the next is asked for."""
    data, find_bracket = window.data, window.find_bracket
    position, in_array, separator = 0, False, b""
    while True:
        window.drop_before(position)
        found = find_bracket(0) or window.read_to_bracket(0)
        start = found.start(1) if found else len(data)
        bracket, gap = bytes(data[start : start + 1]), bytes(data[:start])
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
        while 0 < depth <= MAX_DEPTH * 100 and (
            found := find_bracket(position) or window.read_to_bracket(position)
        ):
            position = found.end()
            depth += 1 if found[1] in b"[{" else -1
        if depth:
            yield start, len(data), None
            return
        yield start, position, None
        separator = b"," if in_array else b""
