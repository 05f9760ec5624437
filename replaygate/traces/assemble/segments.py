"""A run of messages that a record holds, before it is joined to a conversation."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from replaygate.model.trace import Call, Json, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_messages

_OUTPUT_WORDS = ("response", "output", "result", "choices", "candidates", "completion", "steps")


class Segment:
    """Consecutive messages: a request's history, a reply, a saved state."""

    def __init__(self, items: list[Json], key: str = "") -> None:
        self.items = items
        self.is_output = names_output(key)
        self.is_log_entry = False
        """One entry of a running log: it follows the entry before it and repeats nothing."""
        self.is_reply = False
        """A model API's own response."""
        self.reply_ids: Sequence[str | None] = ()
        """Ids that a later segment may quote: that of the response, or of an approval request in it."""
        self.usage: tuple[Json, Json] = None, None
        """The token counts that stand beside the items of a response, and the response's id."""
        self.is_next_turn = False
        """One model message that comes right after a result."""
        self.follows: str | None = None
        """The response or session that it continues."""
        self.owner: str | None = None
        """The id of the only conversation that it may continue."""
        self.is_bare = False
        """Its record has nothing else: it may be a training example as well as a request or a saved state."""

    @cached_property
    def parsed(self) -> Conversation:
        """The items, read with no earlier messages."""
        conversation = Conversation()
        read_messages(self.items, conversation)
        conversation.end_streams()
        return conversation

    @property
    def is_start(self) -> bool:
        """Whether it starts from the beginning of a conversation."""
        for event in () if self.is_log_entry else self.parsed.events:
            if isinstance(event, Call) or event.role != "assistant":
                return isinstance(event, Message)
            # The assistant may greet before the person speaks, but an output continues its input.
            if self.is_output:
                break
        return False


@lru_cache(maxsize=4096)
def names_output(key: str) -> bool:
    return any(word in key.lower() for word in _OUTPUT_WORDS)
