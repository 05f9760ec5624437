"""What a module in `dialects/` provides, as its `DIALECT`, and how it is found."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import ClassVar

from msgspec import Struct

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.detect.formats import possible_formats, possible_reply_formats
from replaygate.traces.registry import BY_NAME


class Log:
    """Gathers the entries of one file into conversations."""

    self_contained: ClassVar[bool] = False
    """Each entry holds whole conversations, so that a file of them can be split."""

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        raise NotImplementedError

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        """Returns the conversations that are complete. Raises ShapeError."""
        raise NotImplementedError

    def owns(self, record: JsonObject) -> bool:
        """Whether a record that is no entry by its own shape is one because it stands in this log."""
        return False

    def tolerates(self, record: JsonObject) -> bool:
        """Whether a record that holds no message and nothing like a call is this log's bookkeeping."""
        return False

    def finish(self) -> Iterable[Conversation]:
        return ()


def _never(node: JsonObject) -> bool:
    return False


class Dialect(Struct, frozen=True, kw_only=True):
    """A dialect gives `is_item` with `read_item`, or `log`, or both. It checks its input with `shapes`."""

    is_item: Callable[[JsonObject], bool] = _never
    """Whether an object is a message, a part of one, or a stream event."""
    read_item: Callable[[JsonObject, Conversation], None] | None = None
    read_messages: Callable[[list[Json], Conversation], None] | None = None
    """The default format's fast path for a list of items."""
    log: type[Log] | None = None
    """For a format whose entries say which conversation they belong to."""
    is_filler: Callable[[JsonObject, Json], bool] = lambda record, step: False
    """Whether a record among this format's messages is passed over, given the latest that had some."""
    is_reply: Callable[[JsonObject], bool] = _never
    """Whether an object that holds items is the API's response. This and the rest need `reply_keys`."""
    is_reply_item: Callable[[JsonObject], bool] = _never
    """Whether an item is itself the API's response."""
    is_empty_reply: Callable[[JsonObject], bool] = _never
    """Whether the API wrote a record without messages to end a response, or in place of one."""
    join_chunks: Callable[[list[Json]], list[Json]] = lambda values: values
    """Puts together a response that was streamed as a list of whole ones."""
    step_usage: Callable[[JsonObject], tuple[Json, Json] | None] = lambda node: None
    """The token counts and the response's id, for a framework's step that is not itself a response."""
    reply_links: Callable[[list[Json]], tuple[list[Json], Json]] = lambda items: ([], None)
    """The ids in a response's items that a later one may quote, and the id that they quote themselves."""


@cache
def dialect(name: str) -> Dialect:
    found: Dialect = BY_NAME[name].load().DIALECT
    return found


def item_format(node: JsonObject) -> str | None:
    for name in possible_formats(node):
        if dialect(name).is_item(node):
            return name
    return None


def entry_format(node: JsonObject, only: str | None = None) -> tuple[str, type[Log]] | None:
    for name in possible_formats(node):
        is_wanted = only in (None, name) or BY_NAME[name].is_wrapper
        if is_wanted and (log := dialect(name).log) and log.is_entry(node):
            return name, log
    return None


def reply_dialects(node: JsonObject) -> Iterable[Dialect]:
    return map(dialect, possible_reply_formats(node))
