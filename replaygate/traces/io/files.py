"""Opens a file or standard input, and unpacks it if it is compressed."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from replaygate.traces.io.compression import COMPRESSED
from replaygate.traces.io.documents import read_text
from replaygate.traces.io.lines import BUFFER, Record
from replaygate.traces.io.sources import Source, shrunk, unreadable

_ZIP = b"PK\x03\x04"


def read_records(source: Source) -> Iterator[Record]:
    """Raises InputError when the rest of the file cannot be read."""
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer
            size = 0
            if source.path is not None:
                stream = stack.enter_context(open(source.path, "rb", BUFFER))
                status = os.fstat(stream.fileno())
                size = max(source.size, status.st_size) if stat.S_ISREG(status.st_mode) else 0
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(stream)
            magic = stream.peek(4)[:4]
            if magic.startswith((*COMPRESSED, _ZIP)):
                from replaygate.traces.io import archives

                if magic == _ZIP:
                    yield from archives.read_zip(stream, source.name)
                else:
                    yield from archives.read_compressed(stream, source.name, magic)
            else:
                yield from read_text(stream, source.name, stream.seekable())
            # A log that was cut may have grown again since. Only a zip archive is not read to its end.
            if (
                size
                and (os.fstat(stream.fileno()).st_size if magic[:2] == b"PK" else _reached(stream)) < size
            ):
                raise shrunk(source)
    except OSError as error:
        raise unreadable(source.name, error) from None


def _reached(stream: io.BufferedReader) -> int:
    return min(stream.tell(), os.fstat(stream.fileno()).st_size)
