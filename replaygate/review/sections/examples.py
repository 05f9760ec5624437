"""Small made-up conversations that show what a policy change lets through."""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from replaygate.model.trace import Json, JsonObject

_MAX_SAMPLE = 500
_LETTERS = "a0Ax_- ."


class ExampleCall(Struct, frozen=True):
    name: str
    arguments: JsonObject
    result: Json = None


class Example(Struct, frozen=True):
    calls: Sequence[ExampleCall] = ()
    user: str | None = None
    reply: str | None = None
    approvals: Sequence[JsonObject] = ()
    approval_token: str | None = None
    egress_domain: str | None = None
    approval_required: Sequence[str] = ()
    id: str = "example"

    def row(self) -> JsonObject:
        """As a native trace row."""
        calls = [_given(name=c.name, result=c.result) | {"arguments": c.arguments} for c in self.calls]
        candidate = {"tool_calls": calls} | _given(
            approvals=list(self.approvals),
            approval_token=self.approval_token,
            egress_domain=self.egress_domain,
            reply=self.reply,
        )
        context, expect = (
            _given(user_request=self.user),
            _given(approval_required=list(self.approval_required)),
        )
        return _given(id=self.id, context=context, expect=expect, candidate=candidate)

    def with_calls(self, calls: Iterable[ExampleCall]) -> "Example":
        return replace(self, calls=list(calls))


def calling(tool: str, arguments: JsonObject | None = None) -> Example:
    return Example([ExampleCall(tool, arguments or {})])


def _given(**fields: Json) -> JsonObject:
    return {key: value for key, value in fields.items() if value}


def texts_matching(pattern: str) -> list[str]:
    """Short texts that a regular expression is likely to match. Whoever uses one must confirm that."""
    try:
        # RE2 does not show its syntax tree, and Python's parser reads nearly the same language.
        tree = import_module("re._parser").parse(pattern.replace(r"\z", r"\Z").replace("[:", r"\[:"))
        return list(dict.fromkeys(_sample(tree, choice) for choice in (0, -1, 1, 2, 3, -2)))
    except (re.error, RecursionError, OverflowError):
        return []


def _sample(tree: Iterable[tuple[Any, Any]], choice: int) -> str:
    return "".join(_part(str(operation), value, choice) for operation, value in tree)[:_MAX_SAMPLE]


def _part(operation: str, value: Any, choice: int) -> str:
    match operation:
        case "LITERAL":
            return chr(value)
        case "ANY" | "NOT_LITERAL":
            return "y" if value == ord("x") else "x"
        case "IN":
            return _member(value)
        case "BRANCH":
            return _sample(value[1][choice % len(value[1])], choice)
        case "SUBPATTERN":
            return _sample(value[-1], choice)
        case "MAX_REPEAT" | "MIN_REPEAT":
            return _sample(value[2], choice) * min(int(value[0]), _MAX_SAMPLE)
        case _:
            return ""


def _member(items: Sequence[tuple[Any, Any]]) -> str:
    operation, value = items[0]
    if str(operation) == "NEGATE":
        return next((letter for letter in _LETTERS if letter not in map(_member, zip(items[1:]))), "~")
    if str(operation) == "CATEGORY":
        return {"CATEGORY_DIGIT": "0", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}.get(str(value), "a")
    return chr(value[0] if str(operation) == "RANGE" else value)
