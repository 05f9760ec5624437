"""Normalises file paths lexically and compares them by segment. The disk is never read."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TypeAlias
from urllib.parse import unquote

Segments: TypeAlias = tuple[str, ...]
"""An absolute path starts with its anchor: `/`, a home such as `~`, or a drive such as `c:`."""

_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/|$)")
_ANCHOR = re.compile(r"/|~[\w.-]*(?=/)|~[\w-]*$|[A-Za-z]:(?=/|$)")
_HOMES = (("/", "root"), ("/", "home", "*"), ("/", "Users", "*"))
WILDCARD = re.compile(r"[*?\[]")
_MAX_NAME = 255
GLOB_TOKEN = re.compile(r"(?s)\[!?+\]?+[^\]]*\]|.")
_ALREADY_NORMAL = re.compile(r"/?+(?:\.?[\w*-][\w.*-]*+(?:/(?!\Z)|\Z))++")
_FILE_URL = re.compile(r"(?i)file:(?://[^/]*)?(?=/)")


def normalise(path: str, root: Segments = ()) -> Segments:
    """A relative path starts from `root`."""
    if _ALREADY_NORMAL.fullmatch(path):
        return ("/", *path[1:].split("/")) if path[0] == "/" else (*root, *path.split("/"))
    return normalise_in_full(path, root)


def normalise_in_full(path: str, root: Segments) -> Segments:
    """What `normalise` gives, by the plain and slower way."""
    path = _HOME.sub("~", path.strip().replace("\\", "/"))
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :])
    anchor = _ANCHOR.match(path)
    segments = [anchor[0].lower()] if anchor else list(root)
    floor = 1 if anchor or root else 0
    for name in path[anchor.end() if anchor else 0 :].split("/"):
        if name == ".." and len(segments) > floor and segments[-1] != "..":
            segments.pop()
        elif name not in ("", ".") and not (name == ".." and segments == ["/"]):
            segments.append(name)
    return tuple(segments)


def is_absolute(path: Segments) -> bool:
    return bool(path) and (path[0] == "/" or _ANCHOR.match(path[0] + "/") is not None)


def is_inside(path: Segments, root: Segments) -> bool:
    return path[: len(root)] == root and ".." not in path


def climbs_part_way(path: str, root: Segments) -> bool:
    """As `../app/a` from `/srv/app`. Were that inside, a deeper root would admit what a wider one stops."""
    return ".." in path and 0 < normalise(path).count("..") < len(root) - 1


def as_text(path: Segments) -> str:
    return "/" + "/".join(path[1:]) if path[:1] == ("/",) else "/".join(path) or "."


class PathGlob:
    """`**` is any number of folders. An entry with no wildcard also covers all that is under it."""

    def __init__(self, entry: str, root: Segments = ()) -> None:
        self.entry = entry
        segments = normalise(entry)
        if not is_absolute(segments) and segments[:1] != ("**",):
            is_bare_name = "/" not in entry.rstrip("/")
            segments = normalise(entry, root) if root and not is_bare_name else ("**", *segments)
        if entry.endswith("/") or not WILDCARD.search(entry):
            segments = (*segments, "**")
        self.segments = segments
        homes = _HOMES if segments[0] == "~" else ()
        self.spellings = [segments, *((*home, *segments[1:]) for home in homes)]
        self._names = {glob for glob in segments[1:] if not WILDCARD.search(glob)}
        pieces = (piece for glob in segments[1:] for piece in WILDCARD.split(glob.partition("[")[0]))
        self._longest_piece = max(pieces, key=len, default="")

    def matches(self, path: Segments, *, expands: bool = False) -> bool:
        """With `expands`, a shell will fill in the path's own wildcards, as in `cat .env*`."""
        text = "".join(path)
        expands = expands and WILDCARD.search(text) is not None
        if not expands and not (self._longest_piece in text and self._names.issubset(path)):
            return False
        paths = [path]
        if ".." in path:  # It climbs from a folder of unknown depth, so it may reach the top.
            paths.append(("/", *path[len(path) - path[::-1].index("..") :]))
        return any(_matches(globs, each, expands) for globs in self.spellings for each in paths)

    def lies_under(self, folder: Segments) -> bool:
        """Whether the entry spells out a place in the folder. `**/.env` could be anywhere, so it does not."""
        starts = (globs[: len(folder)] for globs in self.spellings if len(globs) > len(folder) > 0)
        return any("**" not in start and _matches(start, folder, False) for start in starts)


class PathGlobs:
    """A list of globs, indexed so that a path is compared with few of them.

    A glob's first name, after any `/` and `**`, matches only a name that starts with the same two characters.
    That holds for a name with wildcards too, by the last line of `_expands_to`.
    """

    def __init__(self, entries: Iterable[str], root: Segments = ()) -> None:
        self.globs = [PathGlob(entry, root) for entry in entries]
        self._by_start: dict[str, set[int]] = {}
        self._with_any_start: set[int] = set()
        self._placed = [index for index, glob in enumerate(self.globs) if glob.segments[0] != "**"]
        tops = (each[1] for glob in self.globs for each in glob.spellings if each[0] == "/" and each[1:])
        self._tops = {"*" if WILDCARD.search(name) else name for name in tops}
        for index, glob in enumerate(self.globs):
            for spelling in glob.spellings:
                start = next((name for name in spelling if name not in ("/", "**")), "*")[:2]
                if WILDCARD.search(start):
                    self._with_any_start.add(index)
                else:
                    self._by_start.setdefault(start, set()).add(index)

    def __len__(self) -> int:
        return len(self.globs)

    def first_match(self, path: Segments, *, expands: bool = False) -> PathGlob | None:
        indexes = self._with_any_start
        for name in path:
            if more := self._by_start.get(name[:2]):
                indexes = indexes | more
        for index in sorted(indexes):
            if self.globs[index].matches(path, expands=expands):
                return self.globs[index]
        return None

    def first_under(self, folder: Segments) -> PathGlob | None:
        """The first glob that spells out a place in the folder."""
        if len(folder) > 1 and folder[0] == "/" and folder[1] not in self._tops and "*" not in self._tops:
            return None
        placed = self._placed if folder and (folder[0] == "/" or is_absolute(folder)) else ()
        return next((self.globs[index] for index in placed if self.globs[index].lies_under(folder)), None)


def _matches(globs: Segments, path: Segments, expands: bool) -> bool:
    reached = _past_stars(globs, {0})
    for name in path:
        alive = [index for index in reached if index < len(globs)]
        stay = {index for index in alive if globs[index] == "**"}
        go_on = {
            index + 1
            for index in alive
            if fnmatchcase(name, globs[index]) or (expands and _expands_to(name, globs, index))
        }
        reached = _past_stars(globs, stay | go_on)
    return len(globs) in reached


def _past_stars(globs: Segments, indexes: set[int]) -> set[int]:
    for index, glob in enumerate(globs):
        if glob == "**" and index in indexes:
            indexes.add(index + 1)
    return indexes


def _expands_to(name: str, globs: Segments, index: int) -> bool:
    """`.en*` and `.aws/*` aim at a denied name. `*` and `.*` could hit one anywhere, so they do not count.

    Nor does `notes*` aim at `*.key`, with which it has no letter in common. `notes.k*` does.
    """
    wildcard = WILDCARD.search(name)
    denied = globs[index]
    if not wildcard or len(name) > _MAX_NAME or (denied.startswith(".") and not name.startswith(".")):
        return False
    if index > 0 and globs[index - 1] not in ("**", "/") and not denied.startswith("*"):
        return _letters_in_common(name, denied) >= 0
    return wildcard.start() > 1 and _letters_in_common(name, denied) > 1


def _letters_in_common(first: str, second: str) -> int:
    """The most letters of one name that both globs spell out. -1 if no name matches both."""
    theirs = [*GLOB_TOKEN.findall(second), ""]
    most = {0: 0}  # By how many of their tokens are used up.
    for mine in (*GLOB_TOKEN.findall(first), ""):
        here, most = most, {}
        for index, token in enumerate(theirs):
            if (count := here.get(index)) is None:
                continue
            if "*" in (mine, token):
                here[index + 1] = max(here.get(index + 1, 0), count)
                most[index] = max(most.get(index, 0), count)
            elif _may_be_equal(mine, token):
                most[index + 1] = count + (mine == token and mine not in "?")
        if not most:
            break
    return most.get(len(theirs), -1)


def _may_be_equal(first: str, second: str) -> bool:
    """Each is a glob of one character, or empty for the end of the name."""
    short, long = sorted((first, second), key=len)
    if not short or "?" in (short, long) or len(short) > 1:
        return bool(short) or not long
    return short == long or (len(long) > 1 and fnmatchcase(short, long))
