"""Which files a command line means."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from replaygate.errors import InputError
from replaygate.traces.io.compression import COMPRESSED, unpacked_head

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval", ".har")
# Rotation adds a number or a date, before or after compression.
_ENDING = r"(?i)(\.[a-z]+?)(?:\.gz|\.zstd?)?([._-]\d[\d._T:+ -]*(?:Z|UTC)?(?:\.gz|\.zstd?)?)?$"
_CASSETTE = (
    rb"""(?m)(?:^|")(?:(?:http_)?interactions"?:(?:[\s\[{"-]|#.*+)*+(?:id: \d+\s+)?(?:request|response)"?:"""
    rb"|requests:\s+- body:)"
)
_HEAD_BYTES = 1 << 16


class Source(Struct, frozen=True):
    name: str
    """Shown to users."""
    path: str | None
    """The file to open; None is standard input."""
    size: int = 0
    """The bytes that the file had when it was found."""


def find_sources(paths: Iterable[str], skipped: Callable[[str], None]) -> Iterator[Source | InputError]:
    """Each file once, in the order given. `skipped` hears of the files in a folder that are not traces."""
    seen: set[str] = set()
    for path in paths:
        found = [Source("<stdin>", None)] if path == "-" else _under(path, skipped)
        for source in found:
            if isinstance(source, Source):
                identity = "-" if source.path is None else os.path.realpath(source.path)
                if identity in seen:
                    continue
                seen.add(identity)
            yield source


def is_trace_file(path: str, content: Callable[[], bytes] | None = None) -> bool:
    """Whether a folder's file is read. `content` is for a file that is not on disk.

    YAML is read if it is a cassette, and a rotated log unless its period was idle and left it empty.
    """
    ending = re.search(_ENDING, os.path.basename(path))
    suffix, is_rotated = (ending[1].lower(), bool(ending[2])) if ending else ("", False)
    is_log = suffix in _SUFFIXES
    if not (is_rotated if is_log else suffix in (".yaml", ".yml")):
        return is_log
    try:
        head = content() if content else _head(path)
        if head.startswith(COMPRESSED):
            head = unpacked_head(head, _HEAD_BYTES)
    except (OSError, ValueError):
        return True  # Reading it reports the fault.
    if is_log:
        return bool(head)
    # A cassette in UTF-16 is refused when it is read, which is better than to skip it.
    return is_cassette(head[:_HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))


def is_cassette(head: bytes) -> bool:
    return re.search(_CASSETTE, head[:_HEAD_BYTES]) is not None


def _head(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(_HEAD_BYTES)


def shrunk(source: Source) -> InputError:
    return InputError(source.name, None, "the file became shorter during the run, so some of it was not read")


def _file(path: str) -> Source:
    try:
        return Source(path, path, os.path.getsize(path) if os.path.isfile(path) else 0)
    except OSError:
        return Source(path, path)


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(name, None, f"cannot be read: {error.strerror or error}")


def _under(path: str, skipped: Callable[[str], None]) -> list[Source | InputError]:
    try:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    except OSError as error:
        return [unreadable(path, error)]
    if not is_folder:
        return [_file(path)]
    cause = f"the folder has no trace file ({', '.join(_SUFFIXES)}, or a VCR cassette)"
    return list(_walk(path, skipped, set())) or [InputError(path, None, cause)]


def _walk(folder: str, skipped: Callable[[str], None], visited: set[str]) -> Iterator[Source | InputError]:
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield unreadable(folder, error)
        return
    for name in names:
        path = os.path.join(folder, name)
        # A pipe would block for ever. A dangling link is kept, so that opening it reports the loss.
        is_special = os.path.exists(path) and not os.path.isfile(path)
        if os.path.isdir(path):
            yield from _walk(path, skipped, visited)
        elif not is_special and is_trace_file(path):
            yield _file(path)
        else:
            skipped(path)
