"""Traces as files that can be read twice, from wherever they are: a path, a pipe, or a git ref."""

import os
import posixpath
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from subprocess import DEVNULL, PIPE
from typing import IO

from replaygate.errors import InputError
from replaygate.git import start_git
from replaygate.locations import Location
from replaygate.runner.parallel.parts import size_of
from replaygate.traces import Source, find_sources, is_trace_file, unreadable

_LFS_POINTER = b"version https://git-lfs."
_CHUNK = 1 << 20


@contextmanager
def snapshot(where: str, skipped: Callable[[str], None]) -> Iterator[list[Source | InputError]]:
    """The sources, under the names that users know. `where` is a file, a folder, `-` or `git:REF:PATH`."""
    location = Location.parse(where)
    with tempfile.TemporaryDirectory(prefix="replaygate-") as folder:
        try:
            if location.ref is None:
                sources = [_rereadable(source, folder) for source in find_sources([where], skipped)]
            else:
                sources = list(_extracted(_files_at(location, skipped), folder))
        except InputError as error:
            sources = [error]
        yield sources


def _rereadable(source: Source | InputError, folder: str) -> Source | InputError:
    if isinstance(source, InputError) or size_of(source) is not None:
        return source
    try:
        with (
            tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy,
            nullcontext(sys.stdin.buffer) if source.path is None else open(source.path, "rb") as pipe,
        ):
            shutil.copyfileobj(pipe, copy)
    except OSError as error:
        return unreadable(source.name, error)
    return Source(source.name, copy.name)


def _files_at(location: Location, skipped: Callable[[str], None]) -> list[Location]:
    path = "./" if location.path == "." else location.path
    if location.git("cat-file", "-t", f"{location.ref}:{path}").strip() != b"tree":
        return [location]
    listing = location.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", f"{location.ref}:{path}")
    files = []
    # In the order of a folder on disk.
    for name in sorted(map(os.fsdecode, listing.split(b"\0")[:-1]), key=lambda name: name.split("/")):
        file = Location(posixpath.join(path, name), location.ref)
        if is_trace_file(name, partial(file.git, "cat-file", "blob", f"{file.ref}:{file.path}")):
            files.append(file)
        else:
            skipped(str(file))
    if not files:
        raise InputError(str(location), None, "the folder has no trace file at that ref")
    return files


def _extracted(files: list[Location], folder: str) -> Iterator[Source | InputError]:
    """One git process streams them all, so neither their number nor their size matters."""
    words = "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"
    with start_git(*words, stdin=PIPE, stderr=DEVNULL) as git:
        assert git.stdin is not None
        assert git.stdout is not None
        for number, file in enumerate(files):
            if "\n" in str(file):
                raise InputError(str(file), None, "has a line break in its name")
            git.stdin.write(os.fsencode(f"{file.ref}:{file.path}\n"))
            git.stdin.flush()
            kind, _, size = git.stdout.readline().strip().partition(b" ")
            if kind != b"blob":
                raise InputError(str(file), None, "is neither a file in this clone nor a link to one")
            yield _saved(git.stdout, int(size), str(file), os.path.join(folder, str(number)))
            git.stdout.readline()


def _saved(stream: IO[bytes], size: int, name: str, path: str) -> Source | InputError:
    with open(path, "w+b") as copy:
        while chunk := stream.read(min(_CHUNK, size - copy.tell())):
            copy.write(chunk)
        if copy.tell() < size:
            raise InputError(name, None, "git stopped before the end of the file")
        copy.seek(0)
        is_pointer = copy.read(len(_LFS_POINTER)) == _LFS_POINTER
    cause = "is a Git LFS pointer. Check that ref out with `git worktree add`, and name the file there"
    return InputError(name, None, cause) if is_pointer else Source(name, path)
