"""Digests of everything that decides what an agent does. Recordings store them, so they must never change."""

import glob
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import pairwise
from pathlib import PurePath

from replaygate.errors import InputError
from replaygate.model.trace import Json
from replaygate.stack.loading import Settings, Stack
from replaygate.text import without_bom

WATCH = "watch:"
FILE = "file:"
"""Begins the part for a file that the agent imported or read. Only a recording knows which those are."""
LOCKS = "locks:"
"""Begins the part for the names of a folder's lock files, which shows that one was added."""
LOCK_FILES = (
    "uv.lock poetry.lock pdm.lock Pipfile.lock pylock.toml pixi.lock conda-lock.yml "
    "requirements.lock requirements.txt"
).split()

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh")
_GENERATED = frozenset({"__pycache__", "node_modules"})


def digest(value: Json) -> str:
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]


def fingerprint(stack: Stack) -> dict[str, str]:
    """A digest for each part, so that a finding can name the one that changed."""
    settings = stack.settings
    parts = {
        "model": settings.model,
        "route": [settings.provider, settings.url, settings.api, settings.command, settings.python],
        "params": settings.params,
        "max_steps": settings.max_steps,
        "system_prompt": stack.prompt,
        "tools": stack.tools_document,
    }
    # These are parts only where they are set, so that a recording made without them stays fresh.
    optional = {
        "agent": settings.agent,
        "deps": settings.deps,
        "run_tools": sorted(set(settings.run_tools)),
        "headers": {name.lower(): text for name, text in settings.headers.items() if isinstance(text, str)},
    }
    parts |= {name: value for name, value in optional.items() if value}
    for pattern, names in watched_files(stack).items():
        parts[WATCH + pattern] = {name: _file_digest(os.path.join(stack.folder, name)) for name in names}
    return {name: digest(value) for name, value in parts.items()}


class CurrentStack:
    """Compares recordings with a stack as it is now. Each file is read once."""

    def __init__(self, stack: Stack) -> None:
        self.model = stack.settings.model
        self._parts = fingerprint(stack)
        self._file_part = cache(lambda part: file_part(os.path.join(stack.folder, part.removeprefix(FILE))))
        self._locks_part = cache(
            lambda part: locks_part(os.path.join(stack.folder, part.removeprefix(LOCKS)))
        )

    def changed_parts(self, recorded: dict[str, str]) -> list[str]:
        files = {part: self._file_part(part) for part in recorded if part.startswith(FILE)}
        locks = {part: self._locks_part(part) for part in recorded if part.startswith(LOCKS)}
        changed = differing(recorded, self._parts | files | locks)
        # A lock file that is gone is named by its own part.
        return [part for part in changed if part not in locks] or changed


def differing(then: Mapping[str, str], now: Mapping[str, str | None]) -> list[str]:
    return [] if then == now else [part for part in {**now, **then} if then.get(part) != now.get(part)]


def file_part(path: str) -> str | None:
    """None if the file is gone or cannot be read."""
    with suppress(InputError):
        if os.path.isfile(path):
            return digest(_file_digest(path))
    return None


def lock_files(folder: str) -> list[str]:
    return [name for name in LOCK_FILES if os.path.isfile(os.path.join(folder, name))]


def locks_part(folder: str) -> str:
    return digest(lock_files(folder))


def watched_files(stack: Stack) -> dict[str, list[str]]:
    """For each pattern, its files, relative to the stack file. The agent's own script needs no pattern."""
    watched = {pattern: _matches(pattern, stack.folder) for pattern in stack.settings.watch}
    for script in _scripts(stack.settings):
        if os.path.isfile(os.path.join(stack.folder, script)):
            watched.setdefault(script, [script])
    return dict(sorted(watched.items()))


def _scripts(settings: Settings) -> Iterator[str]:
    """Where the agent's own code may be. Other words of a command may name its log or a local build."""
    yield from (word for word in settings.command if word.endswith(_SCRIPTS) and not os.path.isabs(word))
    modules = [word for flag, word in pairwise(settings.command) if flag == "-m"]
    modules += [settings.python.partition(":")[0]] if settings.python else []
    for module in modules:
        yield from (module.replace(".", "/") + end for end in (".py", "/__init__.py", "/__main__.py"))


def _matches(pattern: str, folder: str) -> list[str]:
    # A name such as app/[id].ts means itself.
    if os.path.exists(os.path.join(folder, pattern)):
        pattern = glob.escape(pattern)
    globs = [pattern] if pattern.endswith("**") else [pattern, f"{pattern.rstrip('/')}/**"]
    paths = {PurePath(name) for each in globs for name in glob.glob(each, root_dir=folder, recursive=True)}
    ignored = _GENERATED.difference(PurePath(pattern).parts)
    names = (path.as_posix() for path in paths if ignored.isdisjoint(path.parts))
    return sorted(name for name in names if os.path.isfile(os.path.join(folder, name)))


def _file_digest(path: str) -> str:
    """Text is the same with any line ending. As in git, a file is text unless a NUL comes early."""
    hashed = sha256()
    try:
        with open(path, "rb") as file:
            is_text = b"\0" not in file.read(8000)
        # Latin-1 maps each byte to itself, so only the line endings are translated.
        with open(path, encoding="latin-1", newline=None if is_text else "") as file:
            hashed.update(without_bom(file.read(3).encode("latin-1")))
            while chunk := file.read(1 << 20):
                hashed.update(chunk.encode("latin-1"))
    except OSError as error:
        raise InputError(path, None, f"is watched, but cannot be read: {error.strerror}") from None
    return hashed.hexdigest()
