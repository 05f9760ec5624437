"""Conversations from spans. One call may show on a model span, a tool span, and each later request."""

from collections.abc import Hashable, Iterable, Iterator
from functools import reduce

from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation, ran
from replaygate.traces.assemble.dialect import Log
from replaygate.traces.assemble.merge_history import History, chain, identity, merge
from replaygate.traces.calls import has_unique_id
from replaygate.traces.spans.span import NOT_RECORDED, Span


class SpanLog(Log):
    """Spans come in any order and nothing marks the last, so they are held until the file ends."""

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def finish(self) -> Iterator[Conversation]:
        builders: dict[_Builder, None] = {}
        by_call: dict[Hashable, _Builder] = {}
        for name, spans in _sessions(self.spans).items():
            # Without a session id, each request may be a trace of its own that resends the ones before.
            opening = next((span.sent for span in spans if span.kind == "model"), [])
            earlier = (by_call.get(key) for copy in opening for key in _call_keys(copy))
            builder = next(filter(None, earlier), None) or _Builder(name, min(span.line for span in spans))
            builder.read(spans)
            by_call |= dict.fromkeys(_call_keys(builder.conversation), builder)
            builders[builder] = None
        for builder in sorted(builders, key=lambda each: each.conversation.line or 0):
            if builder.conversation.events or builder.conversation.causes():
                yield builder.conversation


def _call_keys(conversation: Conversation) -> list[Hashable]:
    messages = (event for event in conversation.events if isinstance(event, Message))
    request = next((message.text for message in messages if message.role == "user"), None)
    return [(identity(call), has_unique_id(call) or request) for call in conversation.calls]


def _sessions(spans: list[Span]) -> dict[str | None, list[Span]]:
    """The spans of each conversation by start time, without those that only repeat another."""
    # An exporter that retries writes a span twice.
    by_id = {(span.trace, span.id or id(span)): span for span in spans}
    children: dict[Span | None, list[Span]] = {}
    for span in by_id.values():
        children.setdefault(by_id.get((span.trace, span.parent or "")), []).append(span)
    sessions = {span.trace: span.session for span in reversed(spans) if span.session and span.trace}
    placed: set[Span] = set()
    # The second list reaches spans whose parents form a loop.
    for root in [*children.get(None, []), *by_id.values()]:
        if root not in placed:
            root.session = root.session or sessions.get(root.trace or "") or root.trace or root.id
            _descend(root, children, placed)
    grouped: dict[str | None, list[Span]] = {}
    for span in sorted(by_id.values(), key=lambda each: each.start):
        grouped.setdefault(span.session, []).append(span)
    return grouped


def _descend(root: Span, children: dict[Span | None, list[Span]], placed: set[Span]) -> None:
    stack: list[tuple[Span, Span | None]] = [(root, None)]
    while stack:
        span, outer = stack.pop()
        placed.add(span)
        if outer is not None and outer.kind == span.kind == "model" and span.received:
            outer.kind = "other"
        if outer is not None and outer.call and span.call and _is_same_run(outer.call, span.call):
            if outer.call.malformed:
                outer.call = span.call
            span.kind, span.call = "other", None
        for child in children.get(span, []):
            if child not in placed:
                child.delegated = span.delegated or span.kind == "tool"
                # A sub-agent belongs to its caller's conversation, whatever id it gives itself.
                child.session = span.session if child.delegated else child.session or span.session
                stack.append((child, outer if span.kind == "other" else span))


def _is_same_run(outer: Call, inner: Call) -> bool:
    """A framework and the client below it may each write a span for one run."""
    is_alike = outer.malformed or inner.malformed or outer.arguments == inner.arguments
    return outer.name == inner.name and (is_alike or (outer.id is not None and outer.id == inner.id))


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
            self.conversation.define(span.tools)
            if span.call is not None:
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
            if shown := _match(call, [original] if isinstance(original, Call) else self._not_asked):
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
        elif call.id is not None and (shown := _match(call, [c for c in self._not_asked if c.id == call.id])):
            self._match_tool_run(call, shown)
        else:
            self._not_run.append(self.conversation.add(call))

    def _match_tool_run(self, asked: Call, shown: Call) -> None:
        """Matches the model's call to the same call that a tool span showed first."""
        if _remove(shown, self._not_asked) and identity(asked) != identity(shown):
            self._history.known.setdefault(identity(asked), []).append(shown)
            shown.arguments, shown.malformed = _as_run(asked, shown), asked.malformed

    def _add_tool_run(self, shown: Call) -> None:
        self._last_reply = None, []
        self._history.index()
        # A call that the history has already answered ran before this trace began.
        fresh = [call for call in self._not_run if call.result is None]
        asked = _match(shown, fresh[::-1] if shown.id else fresh) or _match(shown, self._not_run)
        # A framework may rewrite the arguments, so the name alone has to do in the end.
        asked = asked or _match(Call(shown.name, {}, id=shown.id), fresh)
        asked = asked or next((call for call in fresh if _is_relabelled(call, shown)), None)
        if asked is None:
            self._not_asked.append(self.conversation.add(shown))
            return
        _remove(asked, self._not_run)
        is_unknown = asked.malformed and asked.arguments["input"] == NOT_RECORDED
        if is_unknown or not (asked.arguments or shown.malformed):
            asked.arguments, asked.malformed = shown.arguments, shown.malformed
        else:
            asked.arguments = _as_run(asked, shown)
        if shown.result is not None:
            ran(asked, shown.result)


def _match(call: Call, others: Iterable[Call]) -> Call | None:
    """The likeliest to be the same call: by id, then by arguments, then by name and order."""
    named = [other for other in others if other.name == call.name]
    by_id = [other for other in named if call.id is not None and other.id == call.id]
    possible = by_id or [other for other in named if not (has_unique_id(call) and has_unique_id(other))]
    alike = [other for other in possible if other.arguments == call.arguments]
    return next(iter(alike or by_id or [other for other in possible if not _differ(call, other)]), None)


def _is_relabelled(asked: Call, shown: Call) -> bool:
    """A tool span may have an id of its own, or the tool's name without its server's prefix."""
    if asked.name == shown.name:
        return asked.arguments == shown.arguments
    return has_unique_id(asked) and asked.id == shown.id and asked.name.endswith(shown.name)


def _differ(one: Call, other: Call) -> bool:
    shared = one.arguments.keys() & other.arguments.keys()
    comparable = not (one.malformed or other.malformed)
    return comparable and any(_plain(one.arguments[key]) != _plain(other.arguments[key]) for key in shared)


def _plain(value: Json) -> Json:
    """Tools convert what they are given, as in "5" to 5.0."""
    return str(value).lower().removesuffix(".0") if type(value) not in (dict, list) else value


def _as_run(asked: Call, shown: Call) -> JsonObject:
    """Tool spans add defaults and context, so only a changed value is taken from them."""
    if not _differ(asked, shown):
        return asked.arguments
    return {key: shown.arguments.get(key, value) for key, value in asked.arguments.items()}


def _remove(call: Call, calls: list[Call]) -> bool:
    index = next((n for n, each in enumerate(calls) if each is call), None)
    if index is not None:
        del calls[index]
    return index is not None
