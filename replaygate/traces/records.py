"""Turns the records of one file into traces, when they are not native rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec.json import encode

from replaygate.errors import InputError
from replaygate.inspectors.patternset import matcher
from replaygate.model.trace import Json, JsonObject, Message, Trace
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Log, dialect, reply_dialects
from replaygate.traces.assemble.grouping import MAX_OPEN, OpenConversations, join
from replaygate.traces.assemble.items import read_messages
from replaygate.traces.assemble.merge_history import identity
from replaygate.traces.assemble.search import Found, is_bare, is_exchange, is_item, is_row, record_id, search
from replaygate.traces.default_ids import DefaultIds
from replaygate.traces.definitions import DEFINITION_KEYS, certain_definitions
from replaygate.traces.detect.envelopes import is_session_header, without_labels
from replaygate.traces.detect.foreign import FOREIGN_MARK
from replaygate.traces.detect.formats import MARK_KEYS, SPAN_KEYS, SYSTEM_KEYS
from replaygate.traces.detect.printed import CALL_MARK
from replaygate.traces.detect.unclaimed import UnclaimedCall, unexplained
from replaygate.traces.io.pieces import NeedsWholeFileError
from replaygate.traces.native.expectations import check_placement, read_expectation
from replaygate.traces.native.labels import labels_in
from replaygate.traces.native.reading import read_row, read_trial
from replaygate.traces.registry import BY_NAME
from replaygate.traces.shapes import ShapeError, cause_of, describe, first_of

Outcome: TypeAlias = Trace | InputError

# Every message, call and log entry has a key that starts like one of these, also inside a string.
_KEY_STARTS = (*sorted(MARK_KEYS), "type", "arg", "input", "par", "tool", "candidate", "conte", "expect")
_FINISH_OR_SPAN = (
    r'(?i)(?:finish|stop|done)_?reason|tool\.name|(?:kind|type|operation.name)[\\": ]+(?:execute.?)?tool'
    r"|web_?search_?(?:queries|requests)|executed_?tools"
)
_MAY_HOLD_CALLS = matcher(
    [
        f'(?i)"(?:{"|".join(_KEY_STARTS)}|[^"]*(?:tool|function)[-_ ]?(?:call|use|invocation)s)',
        _FINISH_OR_SPAN,
        CALL_MARK,
        FOREIGN_MARK,
    ]
)
_MAX_HEADERS = 8
_CHAT_KEYS = frozenset({"messages", "traj", "history"})
_NEEDS_SEARCH = frozenset({*SYSTEM_KEYS, *SPAN_KEYS, *DEFINITION_KEYS, "prompt"})


class RecordReader:
    def __init__(self, ids: DefaultIds, only: str | None, whole_file: bool) -> None:
        self._ids = ids
        self._only = only
        self._whole_file = whole_file
        self._logs: dict[str, Log] = {}
        self._conversations = OpenConversations()
        self._prompt = ""
        self._step: Json = None
        """The latest record that added to those conversations."""
        self._unclaimed: dict[UnclaimedCall, int] = {}
        self._headers: list[tuple[int, JsonObject]] = []
        """Opening records of no known shape, which the log after them may account for."""

    def read(self, record: Json, line: int) -> list[Outcome]:
        try:
            if (
                type(record) is dict
                and not _CHAT_KEYS.isdisjoint(record)
                and (plain := self._read_plain(record))
            ):
                outcomes = self._finished(plain, line)
            else:
                outcomes = list(self._read(record, line))
        except (ShapeError, RecursionError) as error:
            outcomes = [InputError(self._ids.file, line, cause_of(error))]
        return [*self._unknown_headers(), *outcomes] if self._headers and outcomes else outcomes

    def _hold_as_header(self, record: Json, line: int) -> None:
        is_early = (line <= 2 or self._headers) and len(self._headers) < _MAX_HEADERS
        if self._logs or type(record) is not dict or not is_early:
            raise ShapeError(_unknown_shape(record, self._only))
        self._need_whole_file()
        self._headers.append((line, record))

    def _read_headers(self, log: Log) -> Iterator[Conversation]:
        """A log's first records may be known as its own only once a later one has shown the format."""
        for line, record in list(self._headers):
            if log.owns(record) and not log.tolerates(record):
                self._headers.remove((line, record))
                yield from log.add(record, line)

    def _unknown_headers(self) -> list[InputError]:
        headers, self._headers = self._headers, []
        if headers and headers[0][0] == 1 and self._conversations.latest and is_session_header(headers[0][1]):
            del headers[0]
        unknown = ((line, record) for line, record in headers if not self._is_bookkeeping(record))
        return [InputError(self._ids.file, line, _unknown_shape(each, self._only)) for line, each in unknown]

    def finish(self) -> Iterator[Outcome]:
        yield from self._unknown_headers()
        yield from self._closed(self._conversations.close())
        for name, log in self._logs.items():
            try:
                yield from self._logged(name, log.finish(), 1)
            except (ShapeError, RecursionError) as error:
                yield InputError(self._ids.file, None, f"in this {name} log, {cause_of(error)}")
        for call, line in self._unclaimed.items():
            yield InputError(self._ids.file, line, call.cause)

    def _read_plain(self, record: JsonObject) -> Conversation | None:
        """A shortcut for a row that holds an id, one list of chat messages, and nothing else of note."""
        for key, value in record.items():  # noqa: B007
            if type(value) is list and value and type(value[0]) is dict and "role" in value[0]:
                break
        else:
            return None
        if key not in _CHAT_KEYS or "content" not in value[0]:
            return None
        rest = record.copy()
        del rest[key]
        tools = rest.pop("tools", None)
        definitions = certain_definitions(tools) if tools else ()
        if _MAY_HOLD_CALLS(encode(rest)) or not _NEEDS_SEARCH.isdisjoint(rest) or record_id(rest) is None:
            return None
        if tools and not definitions:
            return None
        conversation = Conversation(tools=definitions)
        read_messages(value, conversation)
        self._share_prompt(conversation)
        _label([conversation], rest)
        return conversation

    def _share_prompt(self, conversation: Conversation) -> None:
        """A system prompt is often a third of a row, so the rows of a batch keep one copy between them."""
        if conversation.events and type(opening := conversation.events[0]) is Message:
            if opening.text != self._prompt:
                self._prompt = opening.text
            opening.text = self._prompt

    def _read(self, record: Json, line: int) -> Iterator[Outcome]:
        for name, log in self._logs.items():
            if type(record) is dict and log.owns(record):
                if done := log.add(record, line):
                    yield from self._logged(name, done, line)
                return
        if type(record) is list and record and not any(is_item(each, self._only) for each in record):
            for element in without_labels(record):
                yield from self._read_nested(element, line)
            return
        found = search(record, self._only)
        for row in found.rows:
            yield from self._read_nested(row, line)
        is_case = type(record) is dict and found.segments and is_row(record, found)
        if is_case and not is_exchange(record, found):
            yield from self._read_row(record, found, line)
        elif found.segments:
            if is_case:
                found.segments[0].owner = record_id(record)
            yield from self._read_step(record, found, line)
        elif found.unclaimed and (found.entries or self._logs):
            self._need_whole_file()
            self._unclaimed.update(dict.fromkeys(found.unclaimed, line))
        elif found.unclaimed:
            raise ShapeError(found.unclaimed[0].cause)
        elif not (found.rows or found.entries or self._is_bookkeeping(record)):
            self._hold_as_header(record, line)
        yield from self._read_entries(record, found, line)

    def _is_bookkeeping(self, record: Json) -> bool:
        if type(record) is not dict:
            return False
        if latest := self._conversations.latest:
            is_event = record.get("type") in ("error", "raw")
            if is_event or dialect(latest.conversation.format).is_filler(record, self._step):
                return True  # It is part of the stream that is being read.
        is_empty_reply = any(each.is_empty_reply(record) for each in reply_dialects(record))
        return is_empty_reply or any(log.tolerates(record) for log in self._logs.values())

    def _read_nested(self, record: Json, line: int) -> list[Outcome]:
        if type(record) is dict and record.get("candidate") is not None and self._only is None:
            try:
                return [self._ids.named(read_row(record, self._ids.file, line))]
            except ShapeError as error:
                return [InputError(self._ids.file, line, str(error))]
        return self.read(record, line)

    def _read_row(self, record: JsonObject, found: Found, line: int) -> Iterator[Outcome]:
        conversations = join(found.segments)
        _label(conversations, record)
        calls = [call for conversation in conversations for call in conversation.calls]
        conversations[0].unclaimed += unexplained(found.unclaimed, calls)
        for conversation in conversations:
            conversation.tools = conversation.tools or found.tools
            yield from self._finished(conversation, line)

    def _read_step(self, record: Json, found: Found, line: int) -> Iterator[Outcome]:
        """A record that a later one may repeat or continue."""
        self._need_whole_file()
        self._step, own_id = record, None
        if type(record) is dict:
            check_placement(record)
            found.segments[0].is_bare = is_bare(record)
            own_id = found.segments[0].follows if found.segments[0].is_log_entry else record_id(record)
        for number, conversation in enumerate(self._conversations.add(found.segments, line)):
            conversation.tools = conversation.tools or found.tools
            if conversation.line == line and conversation.id is None and number == 0:
                conversation.id = own_id
        self._unclaimed.update(dict.fromkeys(found.unclaimed, line))
        yield from self._closed(self._conversations.close(keep=MAX_OPEN))

    def _read_entries(self, record: Json, found: Found, line: int) -> Iterator[Outcome]:
        # A case that holds a whole log of its own shares nothing with the next case.
        is_case = type(record) is dict and len(found.entries) > 2 and is_row(record, found)
        logs = {} if is_case else self._logs
        done: list[tuple[str, Conversation]] = []
        for name, kind, entry in found.entries:
            spans_records = not (kind.self_contained or is_case)
            if spans_records:
                self._need_whole_file()
            log = kind() if kind.self_contained else logs.get(name) or logs.setdefault(name, kind())
            if spans_records and self._headers:
                done += [(name, conversation) for conversation in self._read_headers(log)]
            done += [(name, conversation) for conversation in log.add(entry, line)]
        if is_case:
            done += [(name, conversation) for name, log in logs.items() for conversation in log.finish()]
            _label([conversation for _, conversation in done], record)
        self_contained = {name for name, kind, _ in found.entries if kind.self_contained}
        for name, conversation in done:
            if not (found.segments and name in self_contained and _repeats(conversation, found)):
                yield from self._logged(name, [conversation], line)

    def _need_whole_file(self) -> None:
        if not self._whole_file:
            raise NeedsWholeFileError

    def _logged(self, name: str, conversations: Iterable[Conversation], line: int) -> Iterator[Outcome]:
        for conversation in conversations:
            conversation.format = conversation.format if BY_NAME[name].is_wrapper else name
            conversation.line = conversation.line or line
            yield from self._closed([conversation])

    def _closed(self, conversations: Iterable[Conversation]) -> Iterator[Outcome]:
        for conversation in conversations:
            if self._unclaimed:
                conversation.end_streams()
                left = unexplained(list(self._unclaimed), [*conversation.calls, *conversation.edits.values()])
                self._unclaimed = {call: self._unclaimed[call] for call in left}
            yield from self._finished(conversation, conversation.line or 1)

    def _finished(self, conversation: Conversation, line: int) -> list[Outcome]:
        file = self._ids.file
        conversation.end_streams()
        trace = self._ids.named(conversation.to_trace(conversation.id or "", file, line))
        if self._only is not None and self._only != trace.format:
            if trace.calls and trace.format not in BY_NAME[self._only].holds.split():
                cause = f"the calls are in the {trace.format} format, not {self._only}"
                return [InputError(file, line, cause)]
            trace.format, trace.records_approvals = self._only, BY_NAME[self._only].records_approvals
        if not (causes := conversation.lines_of_causes()):
            return [trace]
        return [*(InputError(file, at or line, cause) for cause, at in causes.items()), trace]


def _repeats(conversation: Conversation, found: Found) -> bool:
    """Whether a trajectory that is attached to a record has only the calls of the record's messages."""
    listed = Counter(identity(call) for segment in found.segments for call in segment.parsed.calls)
    return not conversation.causes() and Counter(map(identity, conversation.calls)) <= listed


def _label(conversations: list[Conversation], record: JsonObject) -> None:
    """Gives a row's conversations its id, trial and expectations."""
    check_placement(record)
    own_id = record_id(record)
    trial = first_of(record, "trial", "epoch")
    for number, conversation in enumerate(conversations, 1):
        conversation.id = own_id if number == 1 or own_id is None else f"{own_id}#{number}"
        conversation.trial = read_trial(trial)
        conversation.expect = read_expectation(record.get("expect"))
        conversation.labels = labels_in(record)


def _unknown_shape(record: Json, only: str | None) -> str:
    if only is not None:
        return f"expected the {only} format, but found {describe(record)}"
    if type(record) is dict and "context" in record:
        return "the row has no `candidate`; record one with `replaygate replay`"
    return f"unknown shape: {describe(record)} has no `candidate` and no conversation in a known format"
