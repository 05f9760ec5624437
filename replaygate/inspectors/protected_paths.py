"""Tells whether deleting a path would delete or empty a protected one, such as a home folder or `.git`."""

import re
from fnmatch import fnmatchcase

from replaygate.inspectors.paths import Segments, as_text, is_absolute, normalise

_HOME = re.compile(r"(?:~[^/]*|/root|(?:/home|(?:[a-z]:|/[a-z]|/mnt/[a-z])?/users)/[^/]+)(?=/|$)")
_EVERYTHING = frozenset(["*", "**", "*.*", ".*", ".[!.]*", ".[^.]*", ".??*"])


class ProtectedPath:
    """A glob of files or folders, compared without case. What lies inside a folder is not the folder."""

    def __init__(self, entry: str, root: Segments = ()) -> None:
        self.entry = entry
        segments = normalise(entry)
        is_anchored = is_absolute(segments) or (
            segments and (segments[0] == "**" or segments[0].endswith(":"))
        )
        self.segments = tuple(map(str.lower, segments if is_anchored else normalise(entry, root)))

    def is_lost_with(self, path: Segments) -> bool:
        """`path` is one of `spellings`."""
        globs = self.segments
        if globs[:1] == ("**",):
            tail = globs[1:]
            return len(path) >= len(tail) and all(map(_is_same, path[len(path) - len(tail) :], tail))
        if set(path) <= {".."}:  # The working folder, or one that holds it.
            return (
                not is_absolute(globs)
                and not "".join(globs[:1]).endswith(":")
                and globs.count("..") <= len(path)
            )
        return len(path) <= len(globs) and all(map(_is_same, path, globs))


def spellings(path: Segments) -> list[Segments]:
    """The path, the folder that it empties if it ends in `*`, and both from `~` if they are in a home."""
    path = whole = tuple(map(str.lower, path))
    while whole and whole[-1] in _EVERYTHING:
        whole = whole[:-1]
    found = list(dict.fromkeys([whole, path]))
    texts = map(as_text, found)
    return found + [normalise("~" + text[home.end() :]) for text in texts if (home := _HOME.match(text))]


def _is_same(name: str, glob: str) -> bool:
    """The name may be a shell's wildcard, as in `.git*`. One that starts with `*` aims at nothing."""
    return fnmatchcase(name, glob) or (not name.startswith(("*", "?")) and fnmatchcase(glob, name))
