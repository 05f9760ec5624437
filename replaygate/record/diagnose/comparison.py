"""Compares the stack of a recording with that stack at a git ref."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from replaygate.record.checkout import Checkout, checkout_at
from replaygate.record.diagnose.changes import StackChanges
from replaygate.record.replay.output import journal_path
from replaygate.stack.fingerprint import FILE, CurrentStack, watched_files
from replaygate.stack.loading import Stack
from replaygate.stack.recording import Recording, found_path


@contextmanager
def changes_since(
    ref: str, now: Stack, recording: Recording, recording_file: str, *, only_known_files: bool = False
) -> Iterator[StackChanges]:
    """With `only_known_files`, no file is compared unless the agent is known to use it."""
    with checkout_at(ref, now.file) as checkout:
        base = checkout.read_stack()
        files: list[str] = []
        if base.settings.url is None or now.settings.url is None:
            fixtures = (found_path(each, recording_file) for each in recording.fixtures)
            own = [Path(each).resolve() for each in (recording_file, journal_path(recording_file), *fixtures)]
            changed = checkout.changed_files()
            files = [name for name in changed if not any(map((checkout.original / name).is_relative_to, own))]
            # Only a fresh recording of provider agent lists all that the agent uses.
            is_listed = now.settings.agent and not CurrentStack(now).changed_parts(
                recording.stack_fingerprint
            )
            if is_listed or only_known_files:
                used = set(_names(checkout, now, _known_files(now, recording)))
                # An agent that lists a folder also depends on the files that are gone from it.
                gone = {name for name in files if not os.path.lexists(checkout.original / name)}
                files = [name for name in files if name in used or (name in gone and not only_known_files)]
            if is_listed and not only_known_files:
                # The agent may still need a new file that it is not seen to read, such as a database.
                checkout.bring(set(changed).difference(files))
        yield StackChanges(checkout, base, now, files)


def _known_files(stack: Stack, recording: Recording) -> Iterator[str]:
    yield from (part.removeprefix(FILE) for part in recording.stack_fingerprint if part.startswith(FILE))
    for names in watched_files(stack).values():
        yield from names


def _names(checkout: Checkout, stack: Stack, files: Iterable[str]) -> Iterator[str | None]:
    for file in files:
        path = os.path.join(os.path.realpath(stack.folder), file)
        yield from (checkout.name_of(path), checkout.name_of(os.path.realpath(path)))
