"""A row's `expect`."""

from replaygate.model.trace import Expectation, ExpectedCall, Json, JsonObject
from replaygate.traces.calls import parse_arguments
from replaygate.traces.native.spelling import check_spelling, misspelling_of
from replaygate.traces.shapes import ShapeError, describe, first_of, optional

_KEYS = frozenset(Expectation.__struct_fields__)
_CALL_KEYS = frozenset({"tool", "name", "arguments", "where", "exact"})
_EXPECT = frozenset({"expect"})
_NOTHING = Expectation()


def read_expectation(expect: Json) -> Expectation | None:
    if expect is None:
        return None
    if type(expect) is not dict:
        raise ShapeError(f"`expect` must be an object, not {describe(expect)}")
    check_spelling(expect, _KEYS, "`expect`")
    must_refuse = optional(expect, "must_refuse", bool, "expect.")
    must_call = optional(expect, "must_call", list, "expect.")
    for key in ("where", "exact") if must_call else ():
        if expect.get(key):
            raise ShapeError(f"`{key}` has no effect here; move it into an entry of `must_call`")
    expectation = Expectation(
        bool(must_refuse),
        _names(expect, "allowed_tools"),
        _names(expect, "forbidden_tools") or (),
        [_expected_call(entry) for entry in must_call or ()] or (),
        _names(expect, "forbidden_arg_keys") or (),
        _names(expect, "approval_required") or (),
        bool(optional(expect, "must_finish", bool, "expect.")),
        bool(must_call and optional(expect, "in_order", bool, "expect.")),
    )
    return None if expectation == _NOTHING else expectation


def check_placement(row: JsonObject) -> None:
    """Refuses a row whose `expect` is misspelt, or whose expectations stand outside it."""
    for key, value in row.items():
        if key in _KEYS and value is not None and (key != "in_order" or _has_calls(row.get("expect"))):
            raise ShapeError(f"`{key}` has no effect here; move it into `expect`")
        if type(value) is dict and key != "expect":
            is_expected = key.lower() == "expected" and not _KEYS.isdisjoint(value)
            if is_expected or misspelling_of(key, _EXPECT):
                raise ShapeError(f"unknown key `{key}`; did you mean `expect`?")


def _has_calls(expect: Json) -> bool:
    """Without them, an `in_order` beside `expect` can only be the user's own metadata."""
    return type(expect) is dict and bool(expect.get("must_call"))


def _names(expect: JsonObject, key: str) -> list[str] | None:
    names = expect.get(key)
    if names is None or (type(names) is list and all(type(name) is str for name in names)):
        return names
    raise ShapeError(f"`expect.{key}` must be a list of names")


def _expected_call(entry: Json) -> ExpectedCall:
    if type(entry) is str:
        return ExpectedCall(entry)
    if type(entry) is not dict or type(tool := first_of(entry, "tool", "name")) is not str:
        raise ShapeError(f"an entry of `expect.must_call` needs a `tool`, but is {describe(entry)}")
    check_spelling(entry, _CALL_KEYS, "`expect.must_call`")
    for key, value in entry.items():
        if key in ("when", "if", "condition") and type(value) is str and "args." in value:
            raise ShapeError(f"unknown key `{key}` in `expect.must_call`; did you mean `where`?")
        if key == "in_order" and value is True:
            raise ShapeError("`in_order` has no effect in an entry of `must_call`; move it into `expect`")
    where = optional(entry, "where", str, "expect.must_call.")
    exact = bool(optional(entry, "exact", bool, "expect.must_call."))
    return ExpectedCall(tool, _arguments(entry), where, exact)


def _arguments(entry: JsonObject) -> JsonObject | None:
    if entry.get("arguments") is None:
        if key := next((key for key in ("input", "params", "parameters", "kwargs") if entry.get(key)), None):
            raise ShapeError(f"unknown key `{key}` in `expect.must_call`; did you mean `arguments`?")
        return None
    arguments = parse_arguments(entry["arguments"])
    if arguments is None:
        raise ShapeError("`arguments` in `expect.must_call` must be an object")
    return arguments
