"""Joins segments into conversations, so that a call which is written many times counts once."""

import itertools
from collections.abc import Hashable, Iterator

from replaygate.model.trace import Call
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.merge_history import History, chain, identity
from replaygate.traces.assemble.segments import Segment
from replaygate.traces.calls import has_unique_id
from replaygate.traces.registry import DEFAULT_FORMAT

MAX_OPEN = 1000
"""Conversations that a later record may still extend. The one idle for longest is closed first."""


class OpenConversations:
    """The open conversations of one record, or of one log."""

    def __init__(self) -> None:
        self._open: dict[History, None] = {}
        self._linked: dict[Hashable, list[History]] = {}
        self._by_digest: dict[int, dict[History, None]] = {}
        self.latest: History | None = None
        self._record = 0

    def add(self, segments: list[Segment], line: int | None) -> list[Conversation]:
        """Takes the segments of one record, and returns the conversations that they belong to."""
        self._record += 1
        touched: dict[History, None] = {}
        for segment in segments:
            history = self._history_for(segment, line)
            history.record = self._record
            history.expects_more = not segment.is_reply
            history.may_be_example = segment.is_bare and not history.size
            history.size = len(segment.items) + (0 if segment.is_start else history.size)
            self._open.pop(history, None)
            self._open[history] = touched[history] = None
            self.latest = history
            for link in (segment.follows, *segment.reply_ids):
                if link is not None and self._linked.get(link, [None])[-1] is not history:
                    self._link(link, history)
            if not segment.is_log_entry:
                self._index(history, segment.is_reply or not segment.is_start)
        return [history.conversation for history in touched]

    def close(self, keep: int = 0) -> Iterator[Conversation]:
        closing = [history for history, _ in zip(self._open, range(len(self._open) - keep), strict=False)]
        for history in sorted(closing, key=lambda each: each.conversation.line or 0):
            del self._open[history]
            self._unlist(history)
            for link in history.links:
                self._linked[link].remove(history)
                if not self._linked[link]:
                    del self._linked[link]
            yield history.conversation

    def _history_for(self, segment: Segment, line: int | None) -> History:
        history = self._linked.get(segment.follows, [None])[-1] if segment.follows else None
        resent = history is None and segment.is_start
        if resent:
            earlier = self._resent_from(segment)
            history = next((each for each in earlier if segment.owner in (None, each.conversation.id)), None)
        elif history is None and (latest := self.latest):
            continues = not segment.follows if segment.is_log_entry else latest.expects_more
            history = latest if latest.record == self._record or continues else None
        if history is None:
            conversation = segment.parsed if segment.is_start else Conversation()
            conversation.line = line
            history = History(conversation, self._record)
            if segment.is_start:
                conversation.add_usage(*segment.usage)
                return history
        history.conversation.current_line = line if line != history.conversation.line else None
        if resent:
            history.merge_resent(segment.parsed)
            history.conversation.usages |= segment.parsed.usages
        else:
            if not segment.is_log_entry:
                self._index(history, True)
                is_later = segment.is_output or history.record != self._record
                segment.is_next_turn = is_later and _asks_after_result(history, segment)
            history.append(segment)
        return history

    def _resent_from(self, segment: Segment) -> Iterator[History]:
        """The histories that this segment repeats from the start, or quotes a call of, likeliest first."""
        if self.latest is not None:
            self._index(self.latest, True)
        resent, digests = segment.parsed, [0]
        if resent.calls and not segment.is_reply and (history := self._longer_than(resent)):
            yield history
        for event in resent.events:
            if (digest := chain(digests[-1], event)) != digests[-1]:
                digests.append(digest)
        last = resent.events[-1]
        if isinstance(last, Call):
            # A run that pauses on a call saves that state again as it resumes.
            is_request = last.result is not None or has_unique_id(last)
        else:
            is_request = last.role != "assistant"
        # Conversations that run side by side can agree word for word, but not in the ids of their calls.
        first = next(filter(has_unique_id, resent.calls), None)
        quoted = self._linked.get((first.id, first.name), []) if first else []
        for digest in reversed(digests[1:]):
            peers = self._by_digest.get(digest, {})
            for history in itertools.chain(filter(peers.__contains__, reversed(quoted)), reversed(peers)):
                # The same finished conversation in another record is another trial; a request is a retry.
                has_grown = digest != digests[-1] or len(segment.items) > history.size
                is_resend = not segment.is_reply and (has_grown or is_request)
                continues = history.record == self._record or is_resend
                if continues and not _is_another(history, resent, has_grown):
                    yield history
        if resent.calls and not segment.is_reply:
            for call in reversed(resent.calls):
                yield from reversed(self._linked.get(identity(call), ()))
            yield from self._rewritten_in(resent)

    def _rewritten_in(self, resent: Conversation) -> Iterator[History]:
        """The history with the same opening, whose first call this copy has filled in or cut down."""
        first = resent.calls[0]
        histories = self._linked.get((first.id, first.name))
        if histories and first.result is not None and histories[-1].knows_rewritten(first):
            opening = Conversation(resent.events[: resent.events.index(first)])
            if histories[-1].knows(opening):
                yield histories[-1]

    def _longer_than(self, resent: Conversation) -> History | None:
        """The history of which this is an earlier state, as in a list of checkpoints, newest first."""
        first = resent.calls[0]
        history = self._linked.get((first.id, first.name), [None])[-1]
        if history is None or not (history.record == self._record or has_unique_id(first)):
            return None
        is_shorter = len(resent.events) < len(history.conversation.events)
        return history if is_shorter and history.knows(resent) else None

    def _index(self, history: History, from_model: bool) -> None:
        self._unlist(history)
        for event in history.index():
            if isinstance(event, Call):
                if from_model and event.id is not None:
                    self._link(identity(event), history)
                if event.number == 1:
                    self._link((event.id, event.name), history)
        self._by_digest.setdefault(history.digest, {})[history] = None

    def _unlist(self, history: History) -> None:
        peers = self._by_digest.get(history.digest, {})
        peers.pop(history, None)
        if not peers:
            self._by_digest.pop(history.digest, None)

    def _link(self, link: Hashable, history: History) -> None:
        self._linked.setdefault(link, []).append(history)
        history.links.append(link)


def _asks_after_result(history: History, segment: Segment) -> bool:
    last = history.conversation.events[-1] if history.conversation.events else None
    follows_result = isinstance(last, Call) and last.result is not None and len(segment.items) == 1
    return follows_result and all(call.result is None for call in segment.parsed.calls)


def _is_another(history: History, resent: Conversation, has_grown: bool) -> bool:
    """Whether a copy that opens with all of a history is still not that conversation."""
    calls = history.conversation.calls
    if not calls or has_unique_id(calls[-1]):
        return False
    # A log of requests or of states starts before the first call; a training example may end on one.
    if history.may_be_example and history.conversation.format == DEFAULT_FORMAT:
        return not has_grown or calls[-1].result is None
    return not has_grown and history.contradicts(resent.calls[-1])


def join(segments: list[Segment]) -> list[Conversation]:
    """The conversations that the segments of one record make."""
    if len(segments) == 1:
        segments[0].parsed.add_usage(*segments[0].usage)
        return [segments[0].parsed]
    conversations = OpenConversations().add(segments, None)
    for conversation in conversations:
        conversation.end_streams()
    return conversations
