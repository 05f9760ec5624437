"""A row's `expect`."""

from replaygate.model.trace import Expectation, ExpectedCall, Json, JsonObject
from replaygate.traces.calls import parse_arguments
from replaygate.traces.native.spelling import check_spelling, misspelling_of
from replaygate.traces.shapes import ShapeError, describe, first_of, optional

_KEYS = frozenset(Expectation.__struct_fields__)
_CALL_KEYS = frozenset({"tool", "name", "arguments"})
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
    expectation = Expectation(
        bool(must_refuse),
        _names(expect, "allowed_tools"),
        _names(expect, "forbidden_tools") or (),
        [_expected_call(entry) for entry in must_call or ()] or (),
        _names(expect, "forbidden_arg_keys") or (),
        _names(expect, "approval_required") or (),
        bool(optional(expect, "must_finish", bool, "expect.")),
    )
    return None if expectation == _NOTHING else expectation


def check_placement(row: JsonObject) -> None:
    """Refuses a row whose `expect` is misspelt, or whose expectations stand outside it."""
    for key, value in row.items():
        if key in _KEYS and value is not None:
            raise ShapeError(f"`{key}` has no effect here; move it into `expect`")
        if type(value) is dict and key != "expect":
            is_expected = key.lower() == "expected" and not _KEYS.isdisjoint(value)
            if is_expected or misspelling_of(key, _EXPECT):
                raise ShapeError(f"unknown key `{key}`; did you mean `expect`?")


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
    if entry.get("arguments") is None:
        if key := next((key for key in ("input", "params", "parameters", "kwargs") if entry.get(key)), None):
            raise ShapeError(f"unknown key `{key}` in `expect.must_call`; did you mean `arguments`?")
        return ExpectedCall(tool)
    arguments = parse_arguments(entry["arguments"])
    if arguments is None:
        raise ShapeError("`arguments` in `expect.must_call` must be an object")
    return ExpectedCall(tool, arguments)
