"""Compressed containers: gzip, zstd, and the zip archives that Inspect calls `.eval`."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from replaygate.errors import InputError
from replaygate.traces.io.compression import GZIP
from replaygate.traces.io.documents import read_text
from replaygate.traces.io.lines import DOCUMENT_TOO_LARGE, MAX_DOCUMENT, Record, parse_record

# A zip reader unpacks all that it is handed, whatever size the header claims, so it is handed little.
_ZIP_STEP = 4096


def read_compressed(stream: IO[bytes], name: str, magic: bytes) -> Iterator[Record]:
    unpacked: Any
    damage: type[Exception]
    if magic.startswith(GZIP):
        method, unpacked, damage = "gzip", gzip.GzipFile(fileobj=stream), zlib.error
    else:
        from replaygate.zstd import zstd

        method, unpacked, damage = "zstd", zstd.ZstdFile(stream), zstd.ZstdError
    line = 0
    try:
        for line, value, size in read_text(io.BufferedReader(unpacked), name, stream.seekable()):
            yield line, value, size
    except (EOFError, damage, gzip.BadGzipFile) as error:
        raise InputError(name, line + 1, f"the {method} data is cut short or damaged ({error})") from None


def read_zip(stream: IO[bytes], name: str) -> Iterator[Record]:
    """An archive has no lines, so its samples are numbered from 1 in their place."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    if not stream.seekable():
        raise InputError(name, None, "a zip archive cannot be read from a pipe; give its path")
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
    number = 1
    try:
        with zipfile.ZipFile(stream) as archive:
            # A sample that was run again is appended under the same name.
            members = {each.filename: each for each in archive.infolist() if _is_sample(each.filename)}
            if not members:
                raise InputError(name, None, "the zip archive is no Inspect log with samples; unpack it")
            for number, member in enumerate(members.values(), 1):
                if member.file_size > MAX_DOCUMENT:
                    raise InputError(name, number, f"{member.filename}: {DOCUMENT_TOO_LARGE}")
                if member.compress_type not in methods:
                    cause = f"{member.filename} is packed with neither deflate nor zstd"
                    raise InputError(name, number, cause)
                with archive.open(member) as packed:
                    value = parse_record(b"".join(iter(partial(packed.read, _ZIP_STEP), b"")), name, number)
                if isinstance(value, InputError):
                    value = InputError(name, number, f"{member.filename}: {value.cause}")
                yield number, value, member.file_size
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(name, number, f"the zip archive is cut short or damaged ({error})") from None


def _is_sample(path: str) -> bool:
    return path.startswith("samples/") and path.endswith(".json")
