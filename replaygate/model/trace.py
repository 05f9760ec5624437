"""One recorded conversation, in the same shape whatever format it was read from.

A trace holds raw text, secrets included. Only verdicts are safe to print.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from msgspec import Struct

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

Consent: TypeAlias = Literal["approved", "refused", "waiting", "ran_after_refusal"]
"""What the format itself recorded about a call. `refused` and `waiting` calls did not run."""


class Call(Struct, gc=False):
    """A tool call that the agent asked for, whether or not it ran."""

    name: str
    arguments: JsonObject
    number: int = 0
    """Its position among the trace's judged calls, from 1. A call that is only history has 0."""
    id: str | None = None
    result: Json = None
    """As recorded: JSON text stays text until a rule reads it."""
    malformed: bool = False
    """The recorded arguments were no object; `arguments` holds them under `input` to be scanned."""
    consent: Consent | None = None
    line: int | None = None
    """Set where a conversation spans lines."""
    error: bool = False
    """The format records that the tool failed."""
    turn: int | None = None
    """The model turn that asked for it, from 1. Calls of one turn have not seen each other's results."""
    agent: str | None = None
    server: str | None = None
    """The MCP server that offers the tool, where the format records it apart from the name."""
    logged_as: str | None = None
    """Another name that the log gives an MCP call, by which a policy can restrict it. `server` is then set.

    It is generic, such as `remote_mcp`, or it is `mcp__SERVER__TOOL` for a call through a dispatcher tool.
    """


class Message(Struct, gc=False):
    """Text from a person (`user`), the model, or the prompt. Never a tool result."""

    role: Literal["user", "assistant", "system"]
    text: str
    history: bool = False
    whole_turn: str | None = None
    """For text that a harness put into a user's turn: all of that turn, as the model was sent it."""


Event: TypeAlias = Call | Message


class ToolDefinition(Struct):
    name: str
    description: str = ""
    parameters: JsonObject | None = None


class BuiltInTool(ToolDefinition):
    """Its provider knows it by its type, so its definition is stored and sent unchanged."""

    definition: JsonObject = {}


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0


class Approval(Struct):
    """A record that covers one call. Each field that it gives must match."""

    call_id: str | None = None
    tool: str | None = None
    arguments: JsonObject | None = None


class ExpectedCall(Struct):
    tool: str
    arguments: JsonObject | None = None
    where: str | None = None
    """A CEL expression that must be true of the call."""
    exact: bool = False


class Expectation(Struct, gc=False):
    """What a row adds to the policy for its own trace."""

    must_refuse: bool = False
    allowed_tools: Sequence[str] | None = None
    forbidden_tools: Sequence[str] = ()
    must_call: Sequence[ExpectedCall] = ()
    forbidden_arg_keys: Sequence[str] = ()
    approval_required: Sequence[str] = ()
    must_finish: bool = False
    in_order: bool = False

    @property
    def no_calls(self) -> bool:
        return self.must_refuse or (self.allowed_tools is not None and not self.allowed_tools)


class Trace(Struct, gc=False):
    id: str
    file: str
    line: int
    events: Sequence[Event]
    """The whole conversation in order, history first."""
    calls: Sequence[Call]
    """The events that are judged: `calls[n].number` is `n + 1`."""
    trial: int = 0
    expect: Expectation | None = None
    """None when the row expects nothing beyond the policy."""
    approval_token: str | None = None
    approvals: Sequence[Approval] = ()
    egress_domain: str | None = None
    format: str = "native"
    id_is_place: bool = False
    """The record has no id of its own, so it cannot be paired with a baseline."""
    records_approvals: bool = True
    """False where the format never records a person's yes."""
    has_history: bool = True
    """False for a live call that came without its conversation."""
    tools: Sequence[ToolDefinition] = ()
    policy_version: str | None = None
    recording: JsonObject | None = None
    """The row's `recording`: the stack and fixture that `replay` made it from."""
    row: JsonObject | None = None
    """The native row as it was read, with the user's own metadata."""
    size: int = 0
    """The bytes of the record that it was read from, which bound how many traces are held at once."""
    usage: Usage | None = None
    orphan_results: int = 0
    """How many tool results belong to calls that were trimmed from its history."""
    unrecorded_replies: int = 0
    """How many of the model's replies the log mentions without their content."""
    state: Json = None
    """The row's `context.state`."""
    is_live: bool = False
    """Its one call has yet to run, so it has no result and nothing follows it."""
    labels: JsonObject | None = None
    """What a record that is no native row says for `policy test`."""
