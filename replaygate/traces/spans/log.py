"""Conversations from spans. One call may show on a model span, a tool span, and each later request."""

from collections.abc import Hashable, Iterator
from functools import reduce

from replaygate.model.trace import Call, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Log
from replaygate.traces.assemble.merge_history import History, chain, identity, merge
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import has_unique_id
from replaygate.traces.spans.pairing import as_run, is_relabelled, match
from replaygate.traces.spans.span import NOT_RECORDED, Span
from replaygate.traces.spans.tree import by_session


class SpanLog(Log):
    """Spans come in any order and nothing marks the last, so they are held until the file ends."""

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def finish(self) -> Iterator[Conversation]:
        builders: dict[_Builder, None] = {}
        by_call: dict[Hashable, _Builder] = {}
        for name, spans in by_session(self.spans).items():
            # Without a session id, each request may be a trace of its own that resends the ones before.
            opening = next((span.sent for span in spans if span.kind == "model"), [])
            earlier = (by_call.get(key) for copy in opening for key in _call_keys(copy))
            builder = next(filter(None, earlier), None) or _Builder(name, min(span.line for span in spans))
            builder.read(spans)
            by_call |= dict.fromkeys(_call_keys(builder.conversation), builder)
            builders[builder] = None
        for builder in sorted(builders, key=lambda each: each.conversation.line or 0):
            conversation = builder.conversation
            if conversation.events or conversation.unrecorded_replies or conversation.causes():
                yield conversation


def _call_keys(conversation: Conversation) -> list[Hashable]:
    messages = (event for event in conversation.events if isinstance(event, Message))
    request = next((message.text for message in messages if message.role == "user"), None)
    return [(identity(call), has_unique_id(call) or request) for call in conversation.calls]


class _Builder:
    """Builds one conversation from its spans."""

    def __init__(self, name: str | None, line: int) -> None:
        self.conversation = Conversation(id=name, line=line)
        self._history = History(self.conversation)
        self._not_run: list[Call] = []
        """Calls that no tool span has matched yet."""
        self._not_asked: list[Call] = []
        """Calls that only a tool span has shown."""
        self._last_reply: tuple[Hashable, list[Call]] = None, []
        """The exchange on the latest model span, until a tool runs, and the calls in it."""

    def read(self, spans: list[Span]) -> None:
        models = [span for span in spans if span.kind == "model"]
        has_requests = any(span.sent for span in models)
        has_replies = has_requests or any(span.received for span in models)
        # Chains and agents only repeat what their models said, so they are read last, and only for calls.
        repeats: list[tuple[Span, Conversation]] = []
        for span in spans:
            self._enter(span)
            self.conversation.unclaimed += span.unclaimed
            self.conversation.faults += span.faults
            self.conversation.unrecorded_replies += span.lacks_reply
            self.conversation.define(span.tools)
            if span.call is not None:
                span.call.error = span.call.error or span.failed
                span.call.server = span.call.server or span.server
                self._add_tool_run(span.call)
            elif span.kind == "model" and not self._is_duplicate(span):
                self._read_model(span)
            elif span.kind == "other":
                for copies, is_repeat in ((span.sent, has_requests), (span.received, has_replies)):
                    for copy in copies:
                        if is_repeat:
                            repeats.append((span, copy))
                        else:
                            self._merge_copy(copy)
        for span, copy in repeats:
            self._enter(span)
            self._merge_copy(copy, calls_only=True)

    def _enter(self, span: Span) -> None:
        self.conversation.delegated = span.delegated
        self.conversation.agent = span.agent
        self.conversation.current_line = span.line if span.line != self.conversation.line else None

    def _is_duplicate(self, span: Span) -> bool:
        """Two instrumentations may each write a span for one request, side by side."""
        events = [event for copy in (*span.sent, *span.received) for event in copy.events]
        calls = [call for copy in span.received for call in copy.calls]
        if not events:
            return False
        exchange = reduce(chain, events, 0)
        (before, calls_before), self._last_reply = self._last_reply, (exchange, calls)
        pairs = zip(calls, calls_before, strict=False)
        is_same = exchange == before and all(a.id == b.id or None in (a.id, b.id) for a, b in pairs)
        return is_same and bool(span.sent)

    def _read_model(self, span: Span) -> None:
        for copy in span.sent:
            self._merge_copy(copy)
            self._keep_last_user_message(copy)
        self.conversation.end_turn()
        self.conversation.begin_turn()
        reported = (usage for copy in span.received for usage in copy.usages.values())
        if usage := span.usage or next(reported, None):
            self.conversation.usages[span.trace, span.id or id(span)] = usage
        for copy in span.received:
            if any(isinstance(event, Message) and event.role == "user" for event in copy.events):
                self._merge_copy(copy)
                continue
            for event in copy.events:
                if isinstance(event, Call):
                    self._add_model_call(event)
                else:
                    self.conversation.say(event.role, event.text)
            self._history.merge_metadata(copy)

    def _merge_copy(self, copy: Conversation, calls_only: bool = False) -> None:
        self._history.index()
        for call, original in zip(copy.calls, self._history.originals([*copy.calls]), strict=True):
            if shown := match(call, [original] if isinstance(original, Call) else self._not_asked):
                self._match_tool_run(call, shown)
        count = len(self.conversation.calls)
        self._history.merge_resent(copy, calls_only=calls_only)
        self._not_run += self.conversation.calls[count:]

    def _keep_last_user_message(self, copy: Conversation) -> None:
        """A request that leaves the history out may end in a user message that equals an earlier one."""
        last = copy.events[-1] if copy.events else None
        if isinstance(last, Message) and last.role == "user" and not self.conversation.delegated:
            events = reversed(self.conversation.events)
            if last != next((e for e in events if isinstance(e, Message) and e.role == "user"), None):
                self.conversation.say("user", last.text)

    def _add_model_call(self, call: Call) -> None:
        self._history.index()
        original = self._history.known.get(identity(call), [None])[-1] if has_unique_id(call) else None
        if isinstance(original, Call) and original.result is None:
            merge(call, original, self.conversation)
        elif call.id is not None and (shown := match(call, [c for c in self._not_asked if c.id == call.id])):
            self._match_tool_run(call, shown)
        else:
            self._not_run.append(self.conversation.add(call))

    def _match_tool_run(self, asked: Call, shown: Call) -> None:
        """Matches the model's call to the same call that a tool span showed first."""
        if _remove(shown, self._not_asked) and identity(asked) != identity(shown):
            self._history.known.setdefault(identity(asked), []).append(shown)
            shown.arguments, shown.malformed = as_run(asked, shown), asked.malformed

    def _add_tool_run(self, shown: Call) -> None:
        self._last_reply = None, []
        self._history.index()
        # A call that the history has already answered ran before this trace began.
        fresh = [call for call in self._not_run if call.result is None]
        asked = match(shown, fresh[::-1] if shown.id else fresh) or match(shown, self._not_run)
        # A framework may rewrite the arguments, so the name alone has to do in the end.
        asked = asked or match(Call(shown.name, {}, id=shown.id), fresh)
        asked = asked or next((call for call in fresh if is_relabelled(call, shown)), None)
        if asked is None:
            self._not_asked.append(self.conversation.add(shown))
            return
        _remove(asked, self._not_run)
        is_unknown = asked.malformed and asked.arguments["input"] == NOT_RECORDED
        if is_unknown or not (asked.arguments or shown.malformed):
            asked.arguments, asked.malformed = shown.arguments, shown.malformed
        else:
            asked.arguments = as_run(asked, shown)
        if shown.result is not None:
            ran(asked, shown.result)
        asked.error = asked.error or shown.error
        asked.server, asked.agent = asked.server or shown.server, asked.agent or self.conversation.agent
        asked.consent = shown.consent or asked.consent


def _remove(call: Call, calls: list[Call]) -> bool:
    index = next((n for n, each in enumerate(calls) if each is call), None)
    if index is not None:
        del calls[index]
    return index is not None
