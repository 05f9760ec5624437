"""Merges repeated copies of a history into one conversation, so that each event counts once."""

from collections import Counter
from collections.abc import Callable, Container, Hashable
from itertools import accumulate
from zlib import crc32

from replaygate.model.trace import Call, Event, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_items
from replaygate.traces.assemble.outcomes import ran, wait
from replaygate.traces.assemble.segments import Segment
from replaygate.traces.calls import has_unique_id, keep_generic_name
from replaygate.traces.detect.unclaimed import fingerprint
from replaygate.traces.registry import DEFAULT_FORMAT, NOT_RESENT
from replaygate.traces.shapes import without_nulls

_RESULT_START = 40
_CHECKSUM = 0xFFFFFFFF


def identity(event: Event) -> tuple[Hashable, ...]:
    if isinstance(event, Message):
        return event.role, event.text.strip()
    return event.id, *fingerprint(event)


def chain(digest: int, event: Event) -> int:
    """Prompts are left out, since they often carry the time of day."""
    if isinstance(event, Call):
        return digest if event.name in NOT_RESENT else hash((digest, fingerprint(event)))
    if event.role == "assistant":
        # A running checksum is the same however a client splits or joins the pieces of a reply.
        text = "".join(event.text.split()).encode(errors="replace")
        return digest & ~_CHECKSUM | crc32(text, digest & _CHECKSUM)
    return digest if event.role == "system" else hash((digest, event.text.strip()))


class History:
    """A conversation, with an index of its events."""

    def __init__(self, conversation: Conversation, record: int = 0) -> None:
        self.conversation = conversation
        self.record = record
        """The last record that added to it."""
        self.expects_more = False
        """It is a running log, or a request whose reply has not been seen."""
        self.may_be_example = False
        """All of it came from one record that has nothing but messages."""
        self.size = 0
        """How many items it was read from, since an approval adds an item but no event."""
        self.digest = 0
        self.known: dict[Hashable, list[Event]] = {}
        """Events by identity; calls also by fingerprint, and by a unique id alone."""
        self.links: list[Hashable] = []
        self._indexed = 0

    def index(self) -> list[Event]:
        """Indexes the events that are new, and returns them."""
        self.conversation.end_streams()
        fresh = self.conversation.events[self._indexed :]
        for event in fresh:
            key = identity(event)
            self.digest = chain(self.digest, event)
            self.known.setdefault(key, []).append(event)
            if isinstance(event, Call):
                self.known.setdefault(key[1:], []).append(event)  # Its fingerprint.
                if has_unique_id(event):
                    self.known.setdefault(event.id, []).append(event)
        self._indexed += len(fresh)
        return fresh

    def append(self, segment: Segment) -> None:
        """Reads a segment that comes next, and may also repeat some of what came before."""
        used: Counter[Hashable] = Counter()
        may_differ = () if segment.is_log_entry or segment.is_reply else segment.parsed.calls
        others = {identity(call) for call in may_differ if self.contradicts(call)}

        def original_of(event: Event) -> Event | None:
            key = identity(event)
            earlier = self.known.get(key, [])
            if used[key] >= len(earlier) or key in others or not _may_be_copy(earlier[used[key]], segment):
                return None
            used[key] += 1
            return earlier[used[key] - 1]

        self.conversation.original_of = self._still_open if segment.is_log_entry else original_of
        if segment.is_reply:
            self.conversation.end_turn()
        try:
            read_items(segment.items, self.conversation)
            self.conversation.add_usage(*segment.usage)
        finally:
            self.conversation.original_of = None

    def _still_open(self, event: Event) -> Call | None:
        """A stream may announce one call in several events, before and after its arguments are known."""
        if not (isinstance(event, Call) and has_unique_id(event)):
            return None
        call = self.conversation.find(event.id)
        if call is None or call.name != event.name or call.result is not None:
            return None
        if event.arguments and not call.arguments:
            self.conversation.set_arguments(call, event.arguments)
            call.malformed = event.malformed
        return call if event.arguments in ({}, call.arguments) else None

    def contradicts(self, call: Call) -> bool:
        """Whether a call without a unique id has another result than each known call that looks like it."""
        if has_unique_id(call) or type(result := call.result) is not str:
            return False
        known = [each.result for each in self.known.get(identity(call), ()) if isinstance(each, Call)]
        # A copy may be cut short or wrapped in other text.
        return bool(known) and all(
            type(each) is str and each[:_RESULT_START] not in result and result[:_RESULT_START] not in each
            for each in known
        )

    def knows_rewritten(self, call: Call) -> bool:
        """Whether this is a known call, with defaults filled in or arguments left out."""
        known = self.known.get(call.id, [])
        if len(known) != 1 or not isinstance(original := known[0], Call) or original.name != call.name:
            return False
        if original.arguments == call.arguments:
            return False
        one, other = without_nulls(original.arguments).items(), without_nulls(call.arguments).items()
        return one <= other or other <= one

    def originals(self, events: list[Event], answered: Container[str] = ()) -> list[Event | None]:
        """For each event of one copy, the known event that it repeats. None is repeated twice.

        `answered` has the ids of the copy's results that name none of its own calls.
        """
        taken: set[int] = set()
        passed: Counter[Hashable] = Counter()

        def take(key: Hashable, fits: Callable[[Event], bool] | None = None) -> Event | None:
            earlier = self.known.get(key, [])
            while passed[key, fits] < len(earlier):
                event = earlier[passed[key, fits]]
                passed[key, fits] += 1
                if id(event) not in taken and (fits is None or fits(event)):
                    taken.add(id(event))
                    return event
            return None

        def lacks_id(event: Event) -> bool:
            return not (isinstance(event, Call) and event.id and event.id not in answered)

        def take_alike(call: Call) -> Event | None:
            # One of two copies may have left the ids out, or kept a call's true id only on its result.
            found = take(fingerprint(call), None if call.id is None else lacks_id)
            if found is None and self.knows_rewritten(call):
                return take(call.id)
            return found or take_renamed(call)

        def take_renamed(call: Call) -> Event | None:
            # A client may answer the model's call under an id of its own.
            found = take(fingerprint(call), _is_unanswered) if call.result is not None else None
            if found is not None:
                self.known.setdefault(identity(call), []).append(found)
            return found

        exact = [take(identity(event)) for event in events]
        return [
            take_alike(event) if found is None and isinstance(event, Call) else found
            for event, found in zip(events, exact, strict=True)
        ]

    def knows(self, copy: Conversation) -> bool:
        """Whether a copy has nothing new but its prompt."""
        events = (event for event in copy.events if isinstance(event, Call) or event.role != "system")
        counts = Counter(map(identity, events))
        return all(count <= len(self.known.get(key, ())) for key, count in counts.items())

    def merge_resent(self, resent: Conversation, *, calls_only: bool = False) -> None:
        """Takes what is new from a history that has been sent again, whole or in part."""
        conversation = self.conversation
        if conversation.calls or conversation.turn:
            # The log was under way, so the call of a new result should have been seen.
            old = set(conversation.trimmed)
            new = (each for each in resent.trimmed if each not in old and each.call_id is not None)
            conversation.suspect(list(new))
        for call_id, result in resent.orphans:
            if (call := conversation.find(call_id)) and call.result is None:
                conversation.answer(call_id, result)
        originals = self.originals(resent.events, dict(resent.orphans))
        last_known = max((n for n, event in enumerate(originals) if isinstance(event, Call)), default=-1)
        digests = list(accumulate(resent.events, chain, initial=0))
        repeated = digests.index(self.digest) if self.digest in digests else 0
        copy = object()
        for index, (event, original) in enumerate(zip(resent.events, originals, strict=True)):
            if isinstance(event, Call):
                if original is None:
                    conversation.begin_turn((copy, event.turn))
                merge(event, original if isinstance(original, Call) else None, conversation)
            elif original is None and index > last_known and not calls_only:
                if index < repeated and event.role == "assistant":
                    continue  # A known reply, in other pieces.
                conversation.release_turn()
                conversation.say(event.role, event.text)
        conversation.release_turn()
        self.merge_metadata(resent)

    def merge_metadata(self, copy: Conversation) -> None:
        """Takes a copy's unclaimed calls, faults, aliases, tools and format."""
        conversation = self.conversation
        conversation.unclaimed += copy.unclaimed
        conversation.trimmed += copy.trimmed
        conversation.announced = copy.announced or conversation.announced
        conversation.faults += copy.faults
        conversation.edits |= copy.edits
        # An approval that is asked for here may be answered in a later segment.
        conversation.aliases |= {
            alias: call
            for alias, call in copy.aliases.items()
            if 0 < call.number <= len(conversation.calls) and conversation.calls[call.number - 1] is call
        }
        if copy.tools:
            conversation.define(copy.tools)
        if conversation.format == DEFAULT_FORMAT:
            conversation.format = copy.format


def merge(call: Call, original: Call | None, conversation: Conversation) -> None:
    """Adds a call, or gives its original what the copy knows besides."""
    if original is None:
        conversation.add(call)
        return
    given = without_nulls(call.arguments)
    if call.arguments != original.arguments and without_nulls(original.arguments).items() < given.items():
        original.arguments = original.arguments | given
    original.error = original.error or call.error
    original.agent = original.agent or call.agent
    original.server = original.server or call.server
    keep_generic_name(original, call.logged_as)
    if original.result is None and call.result is not None:
        ran(original, call.result)
        original.consent = call.consent or original.consent
    elif call.consent == "waiting":
        wait(original)
    elif call.consent is not None and original.consent != "ran_after_refusal":
        original.consent = call.consent


def _is_unanswered(event: Event) -> bool:
    return isinstance(event, Call) and event.result is None


def _may_be_copy(earlier: Event, segment: Segment) -> bool:
    if isinstance(earlier, Message):
        return earlier.role != "user" and not segment.is_reply
    if earlier.id is None:
        return False
    return has_unique_id(earlier) or earlier.result is None or not (segment.is_reply or segment.is_next_turn)
