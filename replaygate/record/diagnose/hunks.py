"""The runs of adjacent lines in which two texts differ, as `diff -U0` gives them."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from replaygate.errors import ReplaygateError
from replaygate.git import run_git
from replaygate.text import without_bom

_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# Each of the last five overrides what a user's git configuration may say.
_DIFF = "diff --no-index --text -U0 --inter-hunk-context=0 --minimal --no-color --no-ext-diff --no-textconv"


class Hunk(NamedTuple):
    old_start: int
    """The number of lines before it."""
    new_start: int
    removed: list[bytes]
    added: list[bytes]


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
