"""A span, in the same shape whichever tracing system wrote it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from replaygate.model.trace import Call, Json, ToolDefinition, Usage
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.grouping import join
from replaygate.traces.assemble.search import search
from replaygate.traces.calls import make_call, parse_arguments
from replaygate.traces.detect.unclaimed import UnclaimedCall
from replaygate.traces.io.lines import is_whole
from replaygate.traces.registry import NATIVE
from replaygate.traces.shapes import WRONG_TYPE, ShapeError

NOT_RECORDED = "<the span did not record the arguments>"


class Span(Struct, eq=False):
    id: str | None
    parent: str | None
    trace: str | None
    start: float
    line: int
    session: str | None = None
    kind: Literal["model", "tool", "other"] = "other"
    call: Call | None = None
    """What a tool span ran."""
    sent: list[Conversation] = []
    received: list[Conversation] = []
    tools: Sequence[ToolDefinition] = ()
    unclaimed: list[UnclaimedCall] = []
    faults: list[str] = []
    delegated: bool = False
    """It ran inside a tool, so its `user` is another agent."""
    agent: str | None = None
    """The agent that it, and what it started, ran for."""
    server: str | None = None
    failed: bool = False
    lacks_reply: bool = False
    """It is of a reply that may hold hosted calls, which leave no span of their own."""
    usage: Usage | None = None
    """Counted only on a model span, since chains and agents repeat the sum of theirs."""

    def read_exchange(self, sent: Json, received: Json) -> None:
        self.sent = self._conversations_in(sent, "input")
        self.received = self._conversations_in(received, "output")

    def read_execution(self, name: Json, arguments: Json, call_id: Json, result: Json) -> None:
        if arguments is NOT_RECORDED or (arguments is None and result is None):
            arguments = NOT_RECORDED
        elif parse_arguments(arguments) is None and not str(arguments).lstrip().startswith("{"):
            arguments = {"input": arguments}
        self.kind, self.call = "tool", make_call(name, arguments, call_id)
        self.call.result = result

    def check_whole(self, key: str, messages: Json) -> None:
        """An exporter cuts a long attribute short, and the calls at its end are lost."""
        if type(messages) is str and messages.startswith(('[{"', '{"')) and not is_whole(messages.encode()):
            advice = "raise the limit on attribute length"
            self.faults.append(f"`{key}` on line {self.line} is cut short or no valid JSON; {advice}")

    def _conversations_in(self, value: Json, key: str) -> list[Conversation]:
        found = search(value, NATIVE, key)
        for row in found.rows:
            found.segments += search(row, NATIVE).segments
        self.tools = self.tools or found.tools
        self.unclaimed += found.unclaimed
        return join(found.segments)


def token_usage(input_tokens: Json, output_tokens: Json) -> Usage | None:
    """Exporters write a count as a number or as text, and a data frame as a float."""
    counts = [str(count).removesuffix(".0") for count in (input_tokens, output_tokens)]
    known = [int(count) if count.isdecimal() and len(count) < 20 else None for count in counts]
    return None if known == [None, None] else Usage(known[0] or 0, known[1] or 0)


def start_time(value: Json) -> float:
    """Comparable within one file, whatever the unit."""
    try:
        if type(value) is list:
            seconds, nanoseconds = value
            return float(seconds) + float(nanoseconds) / 1e9
        with suppress(ValueError):
            return float(value or 0)
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError, OverflowError):
        raise ShapeError(WRONG_TYPE) from None
