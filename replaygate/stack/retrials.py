"""A row's `recording.retrials`: more trials of its fixture on the old and the new stack."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, ValidationError, convert, to_builtins
from msgspec.structs import replace

from replaygate.model.trace import JsonObject
from replaygate.stack.fingerprint import FILE, LOCKS, digest
from replaygate.stack.recording import FORMAT, FORMAT_WITH_RETRIALS


class Retrial(Struct, omit_defaults=True):
    candidate: JsonObject
    stopped: str
    missing_result: str | None = None


class Pair(Struct):
    now: Retrial
    before: Retrial


class Retrials(Struct, kw_only=True):
    baseline: str
    """The `baseline_digest` of the trials that this id had at the base."""
    row: str = ""
    """The `row_digest` of the row that they were made for."""
    pairs: list[Pair]


def row_digest(row: JsonObject) -> str:
    """Stands for a trial: what was asked of which stack, and its answer. `expect` is no part of that."""
    recording = row.get("recording") or {}
    stack, traffic = recording.get("stack_fingerprint"), recording.get("traffic")
    if isinstance(stack, dict) and isinstance(traffic, dict) and traffic.get("exchanges"):
        # What the model was sent stands for the agent's files, so a comment in one changes no digest.
        settings = {part: value for part, value in stack.items() if not part.startswith((FILE, LOCKS))}
        stack = [settings, traffic["exchanges"]]
    return digest([row.get("id"), row.get("trial"), row.get("context"), row.get("candidate"), stack])


def baseline_digest(row_digests: Iterable[str]) -> str:
    return digest(sorted(row_digests))


def read_retrials(row: JsonObject) -> Retrials | None:
    """Raises ValueError."""
    recording = row.get("recording") or {}
    if recording.get("format") != FORMAT_WITH_RETRIALS or recording.get("retrials") is None:
        return None
    try:
        return convert(recording["retrials"], Retrials)
    except ValidationError as error:
        raise ValueError(f"`recording.retrials` is damaged: {error}") from None


def own_retrials(row: JsonObject) -> Retrials | None:
    """None also if they are damaged, or were made for another row."""
    retrials = _intact_retrials(row)
    return retrials if retrials and retrials.row == row_digest(row) else None


def _intact_retrials(row: JsonObject) -> Retrials | None:
    with suppress(ValueError):
        return read_retrials(row)
    return None


def without_retrials(row: JsonObject) -> JsonObject:
    rest = {key: value for key, value in row["recording"].items() if key != "retrials"}
    return row | {"recording": rest | {"format": FORMAT}}


def with_retrials(row: JsonObject, retrials: Retrials) -> JsonObject:
    return _holding(row, replace(retrials, row=row_digest(row)))


def _holding(row: JsonObject, retrials: Retrials) -> JsonObject:
    stored = to_builtins(retrials)
    return row | {"recording": row["recording"] | {"format": FORMAT_WITH_RETRIALS, "retrials": stored}}


def keep_retrials(old: JsonObject, new: JsonObject) -> JsonObject:
    """`new` is `old`, run again on today's stack. The retrials count for it if it came out the same.

    If not, they stay as another row's, so that `check` says that a suspect has lost its evidence.
    """
    is_same = all(old.get(part) == new.get(part) for part in ("context", "candidate"))
    if (retrials := _intact_retrials(old)) is None:
        return without_retrials(new)
    return with_retrials(new, retrials) if is_same and own_retrials(old) else _holding(new, retrials)


def as_row(retrial: Retrial, row: JsonObject) -> JsonObject:
    """The retrial in the place of the row's own trial, so that it is judged as that is."""
    ending = {"stopped": retrial.stopped, "missing_result": retrial.missing_result}
    return without_retrials(row | {"candidate": retrial.candidate, "recording": row["recording"] | ending})
