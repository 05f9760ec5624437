"""Rows of a hook's log store each message of a conversation once, and later rows refer to it.

`shared_history.after` is the digest of the last message that the row leaves out, and `digests` has one for
each of its own `context.messages`. A digest stands for that message and all before it.
"""

from collections import OrderedDict
from typing import TypeAlias

from msgspec import Struct

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.io.pieces import NeedsWholeFileError
from replaygate.traces.shapes import ShapeError, optional, without

SHARED_HISTORY = "shared_history"
HISTORY_WINDOW = 32 << 20
"""A row refers only to the rows in this many bytes before it, so a reader need not keep the others."""


class _Link(Struct, frozen=True):
    before: "_Link | None"
    message: Json
    size: int


_Seen: TypeAlias = tuple[_Link, int]


class SharedHistories:
    """The conversations of one file."""

    def __init__(self, whole_file: bool) -> None:
        self._is_whole_file = whole_file
        self._links: OrderedDict[str, _Seen] = OrderedDict()
        self._bytes = 0

    def whole_row(self, row: JsonObject, size: int) -> tuple[JsonObject, int]:
        """The row with all its messages, and about the size that it would have. Raises ShapeError."""
        if not self._is_whole_file:  # Even a row that refers to none is needed by the later ones.
            raise NeedsWholeFileError
        shared = optional(row, SHARED_HISTORY, dict, "") or {}
        after = optional(shared, "after", str, f"{SHARED_HISTORY}.")
        digests = optional(shared, "digests", list, f"{SHARED_HISTORY}.") or []
        context = row.get("context") or {}
        own = context.get("messages") or []
        if len(digests) != len(own) or not all(type(digest) is str for digest in digests):
            raise ShapeError(f"`{SHARED_HISTORY}.digests` needs one digest for each of `context.messages`")
        if after is not None and after not in self._links:
            raise ShapeError(
                "the row's history is in an earlier row that the file lacks; check the whole log"
            )
        link = None if after is None else self._keep(after, self._links[after][0])
        whole_size = size + (link.size if link else 0)
        for digest, message in zip(digests, own, strict=True):
            link = self._keep(digest, _Link(link, message, whole_size))
        self._forget(size)
        messages = []
        while link is not None:
            messages.append(link.message)
            link = link.before
        whole = {
            "candidate": without(row["candidate"], {"has_history"}),
            "context": context | {"messages": messages[::-1]},
        }
        return without(row, {SHARED_HISTORY}) | whole, whole_size

    def _keep(self, digest: str, link: _Link) -> _Link:
        self._links[digest] = link, self._bytes
        self._links.move_to_end(digest)
        return link

    def _forget(self, size: int) -> None:
        """Twice the window is kept, for a log that another program has written out again."""
        self._bytes += size
        while self._links and next(iter(self._links.values()))[1] < self._bytes - 2 * HISTORY_WINDOW:
            self._links.popitem(last=False)
