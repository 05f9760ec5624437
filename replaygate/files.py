"""Writes a file whole or not at all."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from replaygate.errors import ReplaygateError


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """The file appears, or is replaced, only when the block ends without an error."""
    # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = os.fspath(path) if in_place else os.path.realpath(path)
    draft = target if in_place else f"{target}.{os.getpid()}.part"
    try:
        with named_failure(path):
            os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
            file = _NamedFile(draft, "w")
        file.shown = path
        out = io.TextIOWrapper(io.BufferedWriter(file), "utf-8", "backslashreplace", "\n")
        try:
            yield out
            with named_failure(path):
                out.close()
                if not in_place:
                    with suppress(FileNotFoundError):
                        os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                    os.replace(draft, target)
        finally:
            with suppress(OSError, ReplaygateError):
                out.close()
    finally:
        if not in_place:
            with suppress(OSError):
                os.unlink(draft)


class _NamedFile(io.FileIO):
    """A run writes several files at once, so a failed write must say which one it was."""

    shown: str | os.PathLike[str]

    def write(self, data: Any) -> int:
        with named_failure(self.shown):
            return super().write(data)


@contextmanager
def named_failure(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReplaygateError(f"{path}: cannot be written: {error.strerror}") from error
