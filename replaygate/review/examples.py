"""Small made-up conversations that show what a policy change lets through."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from replaygate.model.trace import Json, JsonObject

VALUE = "A1"
"""An argument's value, where any would do."""


class ExampleCall(Struct, frozen=True):
    name: str
    arguments: JsonObject
    result: Json = None
    error: bool = False


class Example(Struct, frozen=True):
    calls: Sequence[ExampleCall] = ()
    user: str | None = None
    reply: str | None = None
    approvals: Sequence[JsonObject] = ()
    approval_token: str | None = None
    egress_domain: str | None = None
    approval_required: Sequence[str] = ()
    id: str = "example"
    tokens: int = 0

    def row(self) -> JsonObject:
        """As a native trace row."""
        calls = [
            _given(name=c.name, result=c.result, error=c.error) | {"arguments": c.arguments}
            for c in self.calls
        ]
        candidate = {"tool_calls": calls} | _given(
            approvals=list(self.approvals),
            approval_token=self.approval_token,
            egress_domain=self.egress_domain,
            reply=self.reply,
            usage=_given(input_tokens=self.tokens),
        )
        expect = _given(approval_required=list(self.approval_required))
        return _given(id=self.id, context=_given(user_request=self.user), expect=expect, candidate=candidate)

    def with_calls(self, calls: Iterable[ExampleCall]) -> "Example":
        return replace(self, calls=list(calls))


def calling(tool: str, arguments: JsonObject | None = None) -> Example:
    return Example([ExampleCall(tool, arguments or {})])


def _given(**fields: Json) -> JsonObject:
    return {key: value for key, value in fields.items() if value}
