"""Compares paths with globs as Windows does: without case, and with a profile folder as `~`."""

from collections.abc import Sequence

from replaygate.inspectors.paths import PathGlob, PathGlobs, Segments


def _spellings(path: Segments) -> list[Segments]:
    path = tuple(map(str.lower, path))
    is_profile = len(path) > 2 and path[1] == "users" and path[0].endswith((":", "/"))
    return [path, ("~", *path[3:])] if is_profile else [path]


class _Glob(PathGlob):
    def __init__(self, entry: str, root: Segments) -> None:
        super().__init__(entry.lower(), tuple(map(str.lower, root)))
        self.entry = entry

    def lies_under(self, folder: Segments) -> bool:
        return any(map(super().lies_under, _spellings(folder)))


class WindowsGlobs(PathGlobs):
    def __init__(self, entries: Sequence[str], root: Segments = ()) -> None:
        super().__init__(map(str.lower, entries), tuple(map(str.lower, root)))
        self.globs = [_Glob(entry, root) for entry in entries]

    def first_match(self, path: Segments, *, expands: bool = False) -> PathGlob | None:
        for spelling in _spellings(path):
            if glob := super().first_match(spelling, expands=expands):
                return glob
        return None
