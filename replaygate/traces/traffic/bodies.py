"""Turns the body of an HTTP message into JSON, however it was compressed or streamed."""

import base64
import gzip
import io
import re
import struct
import zlib
from collections.abc import Iterator

import brotli

from replaygate.errors import InputError
from replaygate.model.trace import Json, JsonObject
from replaygate.traces.io.compression import GZIP, ZSTD
from replaygate.traces.io.documents import read_text
from replaygate.traces.io.lines import MAX_LINE, Record, parse_record
from replaygate.traces.shapes import ShapeError, as_string
from replaygate.zstd import zstd

_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[\[{]\s*[\"{\[\]}]|(?:data|event|id|retry):|: )")
_EVENT_TYPE = re.compile(rb"(?s):event-type\x07\0(.)")
_PRELUDE = struct.Struct(">III")


def from_base64(text: Json) -> bytes:
    try:
        return base64.b64decode("".join(as_string(text).split()), validate=True)
    except ValueError:
        raise ShapeError("a recorded body is not valid base64") from None


def parse_body(body: Json) -> Json:
    """One value, or a list of a stream's events. None if it is empty. Raises ShapeError."""
    data = body.encode() if type(body) is str else body
    if type(data) is not bytes:
        return body
    if not data.strip():
        return None
    if _is_aws_stream(data):
        return list(_aws_events(data))
    data = _unpacked(data)
    # Unlike a file's, a body's array may hold plain values too.
    if data.startswith(b"[") and type(array := parse_record(data, "", 1)) is list:
        return array
    try:
        values = [_value(record) for record in read_text(io.BytesIO(data), "", True)]
    except InputError as error:
        raise ShapeError(error.cause.replace("the file", "it")) from None
    return values[0] if len(values) == 1 else values


def _value(record: Record) -> Json:
    if isinstance(record[1], InputError):
        raise ShapeError(record[1].cause)
    return record[1]


def _unpacked(data: bytes) -> bytes:
    """Goes by the bytes, since recorders drop `Content-Encoding`, or keep it on a body that they unpacked."""
    if _TEXT.match(data):
        return data
    try:
        if data.startswith(GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_LINE + 1)
        elif data.startswith(ZSTD):
            data = zstd.ZstdFile(io.BytesIO(data)).read(MAX_LINE + 1)
        elif data[0] == 0x78 and int.from_bytes(data[:2]) % 31 == 0:
            inflater = zlib.decompressobj()
            data = inflater.decompress(data, MAX_LINE + 1)
            _require_end(inflater.eof, data)
        else:
            decompressor = brotli.Decompressor()
            data = decompressor.process(data, output_buffer_limit=MAX_LINE + 1)
            _require_end(decompressor.is_finished(), data)
    except (EOFError, OSError, zlib.error, zstd.ZstdError, brotli.error):
        raise ShapeError(
            "it is neither JSON nor an event stream, or its compressed data is damaged"
        ) from None
    if len(data) > MAX_LINE:
        raise ShapeError(f"it unpacks to more than the limit of {MAX_LINE >> 20} MiB")
    return data


def _require_end(has_ended: bool, data: bytes) -> None:
    if not has_ended and len(data) <= MAX_LINE:
        raise EOFError


def _is_aws_stream(data: bytes) -> bool:
    return len(data) >= _PRELUDE.size and zlib.crc32(data[:8]) == _PRELUDE.unpack_from(data)[2]


def _aws_events(data: bytes) -> Iterator[Json]:
    """Bedrock's binary frames: a prelude with two lengths, headers, a JSON payload and a checksum."""
    start = 0
    while start < len(data):
        prelude = data[start : start + _PRELUDE.size]
        size, header_size, _ = _PRELUDE.unpack(prelude) if _is_aws_stream(prelude) else (0, 0, 0)
        frame, payload_start = data[start : start + size], _PRELUDE.size + header_size
        if not payload_start + 4 <= size == len(frame):
            raise ShapeError("its event stream is cut short or damaged")
        start += size
        if header := _EVENT_TYPE.search(frame, 0, payload_start):
            kind = frame[header.end() : header.end() + header[1][0]].decode(errors="replace")
            event = _value((1, parse_record(frame[payload_start:-4], "", 1), 0))
            yield _unwrapped(event) if kind == "chunk" and type(event) is dict else {kind: event}


def _unwrapped(chunk: JsonObject) -> Json:
    """InvokeModel wraps the events of the model's own API, and InvokeAgent the text of its answer."""
    data = from_base64(chunk.get("bytes"))
    return _value((1, parse_record(data, "", 1), 0)) if data.startswith(b"{") else None
