"""Collects what a dialect reads, and pairs results and decisions with their calls."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import takewhile
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from replaygate.model.trace import Call, Event, Expectation, Json, Message, ToolDefinition, Trace
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.assemble.turns import Turns
from replaygate.traces.calls import make_call
from replaygate.traces.detect.harness_text import is_pasted_result, may_hold_harness_text, split_harness_text
from replaygate.traces.detect.prose import prose_calls, written_calls
from replaygate.traces.detect.signs import Announcement, StrayResult, digest_of, find_signs, may_show_signs
from replaygate.traces.detect.unclaimed import KnownCalls, UnclaimedCall, fingerprint, unexplained
from replaygate.traces.mcp_names import name_dispatched_tools
from replaygate.traces.registry import BY_NAME, DEFAULT_FORMAT
from replaygate.traces.shapes import as_id

Role: TypeAlias = Literal["user", "assistant", "system"]


class Conversation(Turns, Struct):
    unanswered: dict[str | None, list[Call]] = {}
    format: str = DEFAULT_FORMAT
    id: str | None = None
    trial: int = 0
    line: int | None = None
    """The line where the conversation starts."""
    current_line: int | None = None
    """The line being read, where a conversation spans lines."""
    tools: Sequence[ToolDefinition] = ()
    expect: Expectation | None = None
    labels: dict[str, Json] | None = None
    unclaimed: list[UnclaimedCall] = []
    faults: list[str] = []
    """Reasons why the conversation cannot be read exactly."""
    delegated: bool = False
    """A sub-agent is speaking, so a `user` message is another agent's prompt."""
    original_of: Callable[[Event], Event | None] | None = None
    """Set while reading a segment that may repeat what is already here."""
    aliases: dict[Hashable, Call] = {}
    """Calls by whatever else a format quotes: an approval id, an item id, a stream index."""
    mentioned: list[Call] = []
    """Every call that `add` has returned, whether it was new or a copy."""
    orphans: list[tuple[str, Json]] = []
    """Results for calls that are not here, by call id. An earlier segment may have the call."""
    trimmed: list[StrayResult] = []
    """The results with which it opens, whose calls came before the log began."""
    unrecorded_replies: int = 0
    empty_reply_after: int = 0
    """The latest turn after whose results came a message of the model's with nothing in it."""
    plain_events: int = 0
    """How many of its first events are known to hold no written call, pasted result or dispatcher call."""
    announced: Announcement | None = None
    """A finish reason among `unclaimed` whose call may still follow."""
    agent: str | None = None
    """The agent that is speaking. A call that names none is given this one."""
    edits: dict[Hashable, Call] = {}
    """What a reviewer put in a call's place. It is applied last: resent history has the model's call."""
    _by_name: dict[str | None, deque[Call]] = {}
    _free_text: set[int] = set()
    _indexed: int = 0
    _written_at: dict[str, set[int]] | None = None
    _streams: dict[int, tuple[Event, list[str]]] = {}

    def say(self, role: Role, text: str) -> None:
        if role == "user" and self.delegated:
            role = "system"
        if role == "user":
            self.announced = None
        if role == "user" and may_hold_harness_text(text):
            is_result = self.turn and is_pasted_result(text)
            added, typed = (text, "") if is_result else split_harness_text(text, self.awaits_result)
            if added:
                self._add_message(Message("system", added, whole_turn=text))
                if not typed:
                    return
            text = typed
        # An empty human turn still ends the approval that the one before it gave.
        if text or role == "user":
            self._add_message(Message(role, text))

    def _add_message(self, message: Message) -> None:
        if self.original_of is None or self.original_of(message) is None:
            if message.role == "assistant":
                self._enter_turn()
            else:
                self.end_turn()
            self.events.append(message)

    def call(self, name: Json, arguments: Json, call_id: Json = None, *, server: Json = None) -> Call:
        call = make_call(name, arguments, call_id)
        call.server = as_id(server)
        return self.add(call)

    def add(self, call: Call) -> Call:
        original = self.original_of and self.original_of(call)
        if isinstance(original, Call):
            call = original
        else:
            call.line = call.line or self.current_line
            call.agent = call.agent or self.agent
            call.turn = self._enter_turn()
            self.events.append(call)
            self.calls.append(call)
            call.number = len(self.calls)
        if self.announced is not None:
            self.unclaimed = [each for each in self.unclaimed if each is not self.announced]
            self.announced = None
        self.mentioned.append(call)
        self.unanswered.setdefault(call.id, []).append(call)
        return call

    def find(self, call_id: Json) -> Call | None:
        """The latest call with this id that has no result yet."""
        waiting = self.unanswered.get(as_id(call_id) or "")
        return waiting[-1] if waiting else None

    def answer(self, call_id: Json, result: Json, name: Json = None, *, error: bool = False) -> Call | None:
        if self._held_turn != self.turn:
            self.in_turn = False
        self.announced = None
        call_id = as_id(call_id)
        waiting = self.unanswered.get(call_id) if call_id else None
        call = waiting.pop() if waiting else None
        if call is None and (type(name) is str or call_id is None):
            call = self._first_unanswered(name if type(name) is str else None)
            if call is not None and (waiting := self.unanswered[call.id]) and waiting[-1] is call:
                waiting.pop()
        if call := call or self._without_id():
            ran(call, result, error=error)
        else:
            self._add_orphan(call_id, result, name if type(name) is str else None)
        return call

    def suspect(self, signs: Iterable[UnclaimedCall]) -> None:
        """Keeps signs of calls. Those that no call explains in the end are errors."""
        line = self.current_line
        self.unclaimed += signs if line is None else (replace(sign, line=line) for sign in signs)

    def announce_calls(self, *, may_have_run: bool = False) -> None:
        """For a finish reason that announces calls, in a message or event that holds none itself."""
        call = self._latest_of_turn()
        if self.announced is None and (call is None or not (may_have_run or call.result is None)):
            self.announced = Announcement(None, None, "", self.current_line)
            self.unclaimed.append(self.announced)

    def edit(self, call_id: Json, executed: Call) -> None:
        """Records that another call ran in place of the unanswered one with this id."""
        if (asked := self.find(call_id)) is not None:
            self.edits |= {key: executed for key, call in self._keyed_calls() if call is asked}

    def _keyed_calls(self) -> Iterable[tuple[Hashable, Call]]:
        seen: Counter[Hashable] = Counter()
        for call in self.calls:
            seen[key := (call.id, fingerprint(call))] += 1
            yield (key, seen[key]), call

    def scan_for_calls(self, value: Json, key: str = "") -> None:
        """Looks for calls in a value that the dialect has no use for."""
        if may_show_signs(value, key):
            self.suspect(find_signs(value, key))

    def stream_arguments(self, slot: Hashable, piece: Json) -> None:
        """Adds to the arguments of the call that has this alias."""
        if not piece:
            return
        call = self.aliases.get(slot)
        if call is None:
            self.faults.append("a stream has arguments for a tool call whose start is missing")
        elif type(piece) is str:
            self._pieces(call).append(piece)
        else:
            self.set_arguments(call, piece)

    def stream_input(self, slot: Hashable, piece: str) -> None:
        """As `stream_arguments`, for a custom tool, whose input is free text."""
        if (call := self.aliases.get(slot)) is not None:
            self._free_text.add(id(call))
        self.stream_arguments(slot, piece)

    def stream_text(self, piece: Json) -> None:
        if type(piece) is not str or not piece:
            return
        last = self.events[-1] if self.events else None
        if not (isinstance(last, Message) and id(last) in self._streams):
            self._enter_turn()
            last = Message("assistant", "")
            self.events.append(last)
        self._pieces(last).append(piece)

    def set_arguments(self, call: Call, arguments: Json) -> None:
        """The whole arguments, in place of any pieces."""
        self._streams.pop(id(call), None)
        whole = make_call(call.name, arguments)
        call.arguments, call.malformed = whole.arguments, whole.malformed

    def end_streams(self) -> None:
        while self._streams:
            _, (event, pieces) = self._streams.popitem()
            if isinstance(event, Message):
                event.text = "".join(pieces)
            elif id(event) in self._free_text:
                event.arguments = {"input": "".join(pieces)}
            else:
                self.set_arguments(event, "".join(pieces))

    def renumber(self) -> None:
        """Lists and numbers the calls again, after a dialect has inserted some into `events`."""
        self.calls = [event for event in self.events if isinstance(event, Call)]
        for number, call in enumerate(self.calls, 1):
            call.number = number

    def causes(self) -> list[str]:
        """Every reason why it is not read exactly."""
        return list(self.lines_of_causes())

    def lines_of_causes(self) -> dict[str, int | None]:
        """Each reason, with the first line that shows it, where that is known."""
        is_plain = self.plain_events == len(self.events)
        signs = self.unclaimed if is_plain else [*prose_calls(self.events), *self.unclaimed]
        if not (signs or self.faults):
            return {}
        causes: dict[str, int | None] = dict.fromkeys(self.faults)
        known = KnownCalls([*self.calls, *self.edits.values()])
        for sign in dict.fromkeys(signs):
            # To find that nothing explains a sign may take a search of all the calls.
            if sign.cause not in causes and not sign.is_explained(known):
                causes[sign.cause] = sign.line
        return causes

    def to_trace(self, trace_id: str, file: str, line: int) -> Trace:
        for key, call in self._keyed_calls() if self.edits else ():
            if executed := self.edits.get(key):
                call.name, call.arguments, call.malformed = (
                    executed.name,
                    executed.arguments,
                    executed.malformed,
                )
        if self.plain_events != len(self.events):
            name_dispatched_tools(self.calls)
        return Trace(
            trace_id,
            file,
            line,
            self.events,
            self.calls,
            self.trial,
            self.expect,
            format=self.format,
            records_approvals=BY_NAME[self.format].records_approvals,
            tools=self.tools,
            usage=self.usage() if self.usages else self.total_usage,
            labels=self.labels,
            orphan_results=len(unexplained(self.trimmed, self.calls)) if self.trimmed else 0,
            unrecorded_replies=self.unrecorded_replies,
        )

    def define(self, tools: Iterable[ToolDefinition]) -> None:
        self.tools = list({tool.name: tool for tool in (*self.tools, *tools)}.values())

    def _without_id(self) -> Call | None:
        """A log may keep a call's id only on its result."""
        in_turn = takewhile(lambda call: call.turn == self.turn, reversed(self.unanswered.get(None, ())))
        return next((call for call in reversed(list(in_turn)) if call.result is None), None)

    def _add_orphan(self, call_id: str | None, result: Json, name: str | None) -> None:
        if call_id is not None:
            self.orphans.append((call_id, result))
        if not self.turn and all(isinstance(each, Message) and each.role == "system" for each in self.events):
            # Without an id, only its place tells one result from another.
            seen = "a tool result" if call_id else f"tool result {len(self.trimmed) + 1}"
            digest = None if call_id else digest_of(result)
            self.trimmed.append(StrayResult(name, None, seen, call_id=call_id, digest=digest, opens_log=True))
        elif self._suspect_written_calls():
            return
        elif (is_reused := self._is_reused(call_id)) or not self._is_repeated(call_id, result):
            sign = StrayResult(name, None, "a tool result", call_id=call_id, digest=digest_of(result))
            self.suspect([replace(sign, is_reused=is_reused)])

    def _suspect_written_calls(self) -> bool:
        """Whether the latest event is a reply that writes calls as text."""
        reply = self.events[-1] if self.events else None
        if not (isinstance(reply, Message) and reply.role == "assistant"):
            return False
        self._written_at = self._written_at or {}
        places = self._written_at.setdefault(reply.text, set())
        if len(self.events) not in places and (written := written_calls(reply.text, len(places) + 1)):
            places.add(len(self.events))
            self.suspect(written)
        return bool(places)

    def _is_reused(self, call_id: str | None) -> bool:
        """Whether the id is an earlier call's, though a reply has come since that may have lost its own."""
        return call_id is not None and call_id in self.unanswered and self.empty_reply_after == self.turn

    def _is_repeated(self, call_id: str | None, result: Json) -> bool:
        """A tool may report more than once before anyone else speaks."""
        last = self.events[-1] if self.events else None
        if call_id is not None and isinstance(last, Message) and last.role == "user":
            return False
        for call in reversed(self.calls):
            if call.turn != self.turn:
                break
            if call.id == call_id if call_id is not None else call.result == result:
                return True
        return False

    def _pieces(self, event: Event) -> list[str]:
        return self._streams.setdefault(id(event), (event, []))[1]

    def _first_unanswered(self, name: str | None) -> Call | None:
        for call in self.calls[self._indexed :]:
            for key in (call.name, None):
                self._by_name.setdefault(key, deque()).append(call)
        self._indexed = len(self.calls)
        queue = self._by_name.get(name)
        while queue and queue[0].result is not None:
            queue.popleft()
        return queue.popleft() if queue else None
