"""JSON behind a text prefix: server-sent events, and the MCP logs of Claude Desktop."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from replaygate.errors import InputError
from replaygate.traces.io.lines import Record, is_whole, read_lines
from replaygate.traces.io.pasted import json_leftover

_EVENT_FIELD = re.compile(rb"(?:data|event|id|retry)?:")
_STAMPED = re.compile(rb"\d{4}-\d\d-\d\dT\S+ \[")
_MCP_MESSAGE = re.compile(rb"Message from (?:client|server): (.*?)(?: \{ metadata: .*)?\s*$")


def read_text_log(head: list[bytes], rest: Iterator[bytes], name: str) -> Iterator[Record]:
    lines = chain(head, rest)
    if any(line.startswith(b"data:") for line in head):
        return read_events(lines, name)
    if any(_STAMPED.match(line) and _MCP_MESSAGE.search(line) for line in head):
        return read_lines(map(_mcp_message, lines), name, 1)
    if any(map(is_whole, head)):
        return read_lines(lines, name, 1)
    first = next(number for number, line in enumerate(head, 1) if line.strip())
    cause, leftover = "the file is neither JSON nor JSON Lines", json_leftover(head[first - 1].lstrip())
    raise InputError(name, first, f"{cause}: {leftover}" if leftover else cause)


def read_events(lines: Iterable[bytes], name: str) -> Iterator[Record]:
    return read_lines(map(_event_data, lines), name, 1)


def _event_data(line: bytes) -> bytes:
    if not _EVENT_FIELD.match(line):
        return line
    return line[5:] if line.startswith(b"data:") and line[5:].strip() != b"[DONE]" else b"\n"


def _mcp_message(line: bytes) -> bytes:
    message = _MCP_MESSAGE.search(line)
    if message:
        return message[1] + b"\n"
    return line if b"tools/call" in line else b"\n"
