"""A row's `recording.retrials`: more trials of its fixture on the old and the new stack."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, ValidationError, convert, to_builtins
from msgspec.structs import replace

from replaygate.model.trace import JsonObject
from replaygate.stack.fingerprint import digest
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
    stack = (row.get("recording") or {}).get("stack_fingerprint")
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
    with suppress(ValueError):
        if (retrials := read_retrials(row)) and retrials.row == row_digest(row):
            return retrials
    return None


def without_retrials(row: JsonObject) -> JsonObject:
    rest = {key: value for key, value in row["recording"].items() if key != "retrials"}
    return row | {"recording": rest | {"format": FORMAT}}


def with_retrials(row: JsonObject, retrials: Retrials) -> JsonObject:
    stored = to_builtins(replace(retrials, row=row_digest(row)))
    return row | {"recording": row["recording"] | {"format": FORMAT_WITH_RETRIALS, "retrials": stored}}


def keep_retrials(old: JsonObject, new: JsonObject) -> JsonObject:
    """`new` is `old`, run again on today's stack. It keeps the retrials if it came out the same."""
    is_same = all(old.get(part) == new.get(part) for part in ("context", "candidate"))
    retrials = own_retrials(old) if is_same else None
    return without_retrials(new) if retrials is None else with_retrials(new, retrials)


def as_row(retrial: Retrial, row: JsonObject) -> JsonObject:
    """The retrial in the place of the row's own trial, so that it is judged as that is."""
    ending = {"stopped": retrial.stopped, "missing_result": retrial.missing_result}
    return without_retrials(row | {"candidate": retrial.candidate, "recording": row["recording"] | ending})
