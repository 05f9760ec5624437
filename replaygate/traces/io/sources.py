"""Which files a command line means."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from replaygate.errors import InputError

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval")


class Source(Struct, frozen=True):
    name: str
    """Shown to users."""
    path: str | None
    """The file to open; None is standard input."""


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


def is_trace_file(name: str) -> bool:
    """Whether a folder's file of this name is read."""
    return name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(name, None, f"cannot be read: {error.strerror or error}")


def _under(path: str, skipped: Callable[[str], None]) -> list[Source | InputError]:
    try:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    except OSError as error:
        return [unreadable(path, error)]
    if not is_folder:
        return [Source(path, path)]
    cause = f"the folder has no trace file ({', '.join(_SUFFIXES)}, or those with .gz)"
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
        elif is_trace_file(name) and not is_special:
            yield Source(path, path)
        else:
            skipped(path)
