"""Asks git where two texts differ, as `diff -U0` gives it, and which files were renamed."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from replaygate.errors import ReplaygateError
from replaygate.git import run_git
from replaygate.text import without_bom

_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# Each of the last five overrides what a user's git configuration may say.
_DIFF = "diff --no-index --text -U0 --inter-hunk-context=0 --minimal --no-color --no-ext-diff --no-textconv"
_RENAMES = "diff --no-index --find-renames --diff-filter=R --name-status -z"


class Hunk(NamedTuple):
    old_start: int
    """The number of lines before it."""
    new_start: int
    removed: list[bytes]
    added: list[bytes]

    @property
    def old_lines(self) -> range:
        return range(self.old_start, self.old_start + len(self.removed))

    @property
    def new_lines(self) -> range:
        return range(self.new_start, self.new_start + len(self.added))


def hunks_between(old: bytes, new: bytes) -> list[Hunk]:
    """Line endings and a byte-order mark make no difference, as they make none to a fingerprint."""
    plain = [without_bom(each).replace(b"\r\n", b"\n") for each in (old, new)]
    if plain[0] == plain[1]:
        return []
    # difflib takes quadratic time on a lock file, and its hunks are not diff's where lines repeat.
    with TemporaryDirectory(prefix="replaygate-") as folder:
        for name, text in zip(("old", "new"), plain, strict=True):
            Path(folder, name).write_bytes(text)
        done = run_git("-C", folder, *_DIFF.split(), "old", "new", environment={"GIT_DIFF_OPTS": "-u0"})
    if done.status != 1:
        raise ReplaygateError(f"two texts cannot be compared; git says: {done.complaint}")
    old_lines, new_lines = _lines(old), _lines(new)
    spans = ((_span(*found[:2]), _span(*found[2:])) for found in _HEADER.findall(done.output))
    return [Hunk(before.start, after.start, old_lines[before], new_lines[after]) for before, after in spans]


def renames_among(deleted: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The old name of each added file that is at least half the same as a deleted one."""
    if not deleted or not added:
        return {}
    with TemporaryDirectory(prefix="replaygate-") as folder:
        for side, files in (("old", deleted), ("new", added)):
            for name, text in files.items():
                (path := Path(folder, side, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text)
        fields = os.fsdecode(run_git("-C", folder, *_RENAMES.split(), "old", "new").output).split("\0")
    pairs = zip(fields[1::3], fields[2::3], strict=True)
    return {new.removeprefix("new/"): old.removeprefix("old/") for old, new in pairs}


def patched(old: bytes, hunks: Iterable[Hunk]) -> bytes:
    lines = _lines(old)
    for hunk in sorted(hunks, reverse=True):
        lines[hunk.old_start : hunk.old_start + len(hunk.removed)] = hunk.added
    return b"".join(lines)


def _lines(text: bytes) -> list[bytes]:
    return io.BytesIO(text).readlines()


def _span(first: bytes, count: bytes) -> slice:
    length = int(count or 1)
    start = int(first) - bool(length)
    return slice(start, start + length)
