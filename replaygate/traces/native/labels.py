"""A row's `should_fail`. Only `policy test` reads it, so only there is a mistake in it an error."""

from replaygate.errors import InputError
from replaygate.memo import memoized
from replaygate.model.trace import JsonObject, Trace
from replaygate.traces.native.spelling import misspelling_of

_KEY = "should_fail"
_KEYS = frozenset({_KEY, "must_fail", "expect_fail"})
_PARTS = ("expect", "context", "candidate")


def labels_in(record: JsonObject) -> JsonObject | None:
    """`should_fail` and each key that seems meant for it. A misplaced one is named with its part."""
    if record.keys().isdisjoint(_PARTS) and not any(map(_is_label, record)):
        return None
    found = _labels(record, "")
    for part in _PARTS:
        if type(node := record.get(part)) is dict:
            found |= _labels(node, f"{part}.")
    return found or None


def _labels(node: JsonObject, prefix: str) -> JsonObject:
    return {prefix + key: value for key, value in node.items() if _is_label(key)}


@memoized
def _is_label(key: str) -> bool:
    # `must_call` is two letters from `must_fail`, and is a key of its own.
    return not key.endswith("call") and misspelling_of(key, _KEYS) is not None


def should_fail(trace: Trace) -> list[str]:
    """Raises InputError."""
    labels = (trace.labels if trace.row is None else labels_in(trace.row)) or {}
    for key, value in labels.items():
        if key != _KEY and value is not None:
            cause = f"unknown key `{key}`; did you mean `{_KEY}`, at the top of the row?"
            raise InputError(trace.file, trace.line, cause)
    if (names := labels.get(_KEY)) is None:
        return []
    if type(names) is not list or not all(type(name) is str for name in names):
        raise InputError(trace.file, trace.line, f"`{_KEY}` must be a list of finding codes or rule ids")
    return list(dict.fromkeys(names))
