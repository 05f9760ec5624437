"""A row's `recording`: what `replay` made the row from."""

import os
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from msgspec import Meta, Struct, ValidationError, convert

from replaygate.model.trace import Json, JsonObject

FORMAT = 1
FORMAT_WITH_RETRIALS = 2
"""A reader that passed over `retrials` could pass a run that fails, so only a row with them has this."""
MAX_TRIALS = 10_000

_Path = Annotated[str, Meta(pattern=r"^[^\x00]+$")]


class Recording(Struct, kw_only=True):
    format: int = FORMAT
    stack: _Path
    """Relative to the file that holds the row, as the fixtures are."""
    fixtures: Annotated[tuple[_Path, ...], Meta(min_length=1)]
    model: str | None = None
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)]
    stopped: str
    """`finished`, `waiting`, `no_result` or `max_steps`."""
    missing_result: str | None = None
    """With `no_result`, the first tool that lacked one. Recordings need not have it."""
    stack_fingerprint: dict[str, str]
    fixture_fingerprint: dict[str, str]
    traffic: JsonObject | None = None
    """An agent's exchanges with its model. Only `replay --offline` reads them."""


def read_recording(value: Json) -> Recording | None:
    """None where `recording` is the user's own metadata. Raises ValueError."""
    if not isinstance(value, dict) or value.keys().isdisjoint(("stack", "stack_fingerprint")):
        return None
    if value.get("format") not in (FORMAT, FORMAT_WITH_RETRIALS):
        known = f"{FORMAT} or {FORMAT_WITH_RETRIALS}"
        raise ValueError(f"`recording.format` must be {known}; this release of replaygate knows no other")
    try:
        return convert(value, Recording)
    except ValidationError as error:
        raise ValueError(f"`recording` is damaged: {error}") from None


def stored_path(path: str, recording_file: str) -> str:
    """The path as a recording stores it: relative to the recording, with forward slashes."""
    folder, name = os.path.split(os.path.abspath(path))
    real = os.path.join(os.path.realpath(folder), name)
    return PurePath(os.path.relpath(real, os.path.dirname(os.path.realpath(recording_file)))).as_posix()


def found_path(stored: str, recording_file: str) -> str:
    """Resolves a stored path. The result stays relative unless a symbolic link changes its meaning."""
    real = os.path.normpath(os.path.join(os.path.dirname(os.path.realpath(recording_file)), stored))
    plain = os.path.normpath(os.path.join(os.path.dirname(recording_file), stored))
    return plain if os.path.realpath(plain) == os.path.realpath(real) else real


def replay_command(
    fixtures: Sequence[str], stack: str, out: str, trials: int, policy: str | None = None
) -> str:
    operands = [f"./{path}" if path.startswith("-") else path for path in fixtures]
    repeats = ["--trials", str(trials)] if trials > 1 else []
    masking = ["--policy", policy] if policy else []
    options = ["--stack", stack, "--out", out, *repeats, *masking, "--resume"]
    return shlex.join(["replaygate", "replay", *operands, *options])
