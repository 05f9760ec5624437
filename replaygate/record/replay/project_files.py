"""Picks the project's own files from those that an agent imported or read, and fingerprints them."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from replaygate.errors import ReplaygateError
from replaygate.git import run_git
from replaygate.stack.fingerprint import FILE, LOCK_FILES, LOCKS, file_part, lock_files, locks_part
from replaygate.stack.loading import Stack

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", *LOCK_FILES)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_INSTALLED = frozenset({".git", "__pycache__", "site-packages", "dist-packages", "node_modules"})
_INSTALLED_ENDINGS = (".pyc", ".egg-info", ".dist-info")
_NEVER_FRESH = "0" * 16


class ProjectFiles:
    """For one run. `excluded` has the files and folders that are compared in other ways, or not at all."""

    def __init__(self, stack: Stack, excluded: Iterable[str]) -> None:
        self._started = time.time()
        self._folder = Path(stack.folder).resolve()
        self._excluded = [Path(path).resolve() for path in (stack.file, *excluded)]
        self._seen: set[str] = set()
        self.parts: dict[str, str] = {}
        """A fingerprint part for each project file so far."""
        self.has_code = False

    @cached_property
    def _root(self) -> Path:
        return _project_root(self._folder)

    def add(self, paths: Iterable[str]) -> None:
        if not (new := set(paths) - self._seen):
            return
        folders = [each for each in (self._folder, *self._folder.parents) if each.is_relative_to(self._root)]
        new |= {str(folder / name) for folder in folders for name in LOCK_FILES} - self._seen
        self._seen |= new
        own = sorted({path for path in map(self._in_project, new) if path is not None})
        ignored = _ignored(self._root) if own else set()
        for folder in folders:
            # Another checkout would lack a lock file that git ignores.
            if ignored.isdisjoint(folder / name for name in lock_files(str(folder))):
                self.parts.setdefault(LOCKS + self._name(folder), locks_part(str(folder)))
        for path in own:
            name = self._name(path)
            if FILE + name in self.parts or not ignored.isdisjoint((path, *path.parents)):
                continue
            self.parts[FILE + name] = file_part(str(path)) or _NEVER_FRESH
            self.has_code |= path.suffix == ".py"
            with suppress(OSError):
                # Nothing shows which version the agent read of a file that changed during the run.
                if self._started < path.stat().st_mtime <= time.time():
                    self.parts[FILE + name] = _NEVER_FRESH

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def _in_project(self, name: str) -> Path | None:
        # A link keeps its own name where it can, since the checkout on another machine has the link too.
        path = Path(os.path.abspath(name))
        if not path.is_relative_to(self._root):
            path = Path(os.path.realpath(path))
        if not path.is_relative_to(self._root) or not os.path.isfile(path):
            return None
        inner = path.relative_to(self._root)
        if any(part in _INSTALLED or part.endswith(_INSTALLED_ENDINGS) for part in inner.parts):
            return None
        if any(_has(self._root / folder, _ENVIRONMENT_MARKERS) for folder in inner.parents[:-1]):
            return None
        return None if any(map(path.resolve().is_relative_to, self._excluded)) else path


def _has(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def _project_root(folder: Path) -> Path:
    """The git checkout, unless it ignores this folder. Else the nearest folder that looks like a project."""
    upwards = (folder, *folder.parents)
    checkout = next((each for each in upwards if _has(each, [".git"])), None)
    if checkout is not None:
        ignored = _ignored(checkout)
        if (outermost := next((each for each in reversed(upwards) if each in ignored), None)) is None:
            return checkout
        upwards = upwards[: upwards.index(outermost) + 1]
    return next((each for each in upwards if _has(each, _PROJECT_MARKERS)), folder)


def _ignored(root: Path) -> set[Path]:
    """The files and folders that git ignores. Without git there are none."""
    listing = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    try:
        found = run_git("-C", str(root), *listing) if _has(root, [".git"]) else None
        if found is None or found.status:
            # An empty repository lets git read the .gitignore files of a folder that is no checkout.
            with TemporaryDirectory(prefix="replaygate-") as empty:
                run_git("--git-dir", empty, "init", "--bare", "--template=")
                found = run_git("-C", str(root), "--git-dir", empty, "--work-tree", ".", *listing)
    except ReplaygateError:
        return set()
    return {root / os.fsdecode(name) for name in found.output.split(b"\0") if name}
