"""Leaves out of a logged row the messages that earlier rows hold, so that the log grows linearly."""

import hashlib
import re
from collections.abc import Iterator

from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Json
from replaygate.report.render.escaping import json_line
from replaygate.traces import HISTORY_WINDOW, SHARED_HISTORY

# It ends its line, so neither a row that was cut short nor a key in a call's arguments can pass for it.
_SHARED = re.compile(rb'"%s": \{([\w ",:\[\]]*+)\}\}\n' % SHARED_HISTORY.encode())
_DIGEST = re.compile(rb"[0-9a-f]{24}")


def without_logged_messages(row: str, log: bytes) -> str:
    """`row` is masked already, so no digest depends on a secret. `log` is the end of the file."""
    stored = parse_json(row.encode())
    if not (messages := stored.get("context", {}).get("messages")):
        return row
    digests = list(_digests(messages))
    # The first line may lack its start, and so lie partly outside the window.
    start = log.find(b"\n") + 1 if len(log) >= HISTORY_WINDOW else 0
    logged = set(_DIGEST.findall(b" ".join(_SHARED.findall(log, start))))
    known = max((count for count, each in enumerate(digests, 1) if each.encode() in logged), default=0)
    stored["context"]["messages"] = messages[known:]
    if known:  # A reader that cannot follow the reference must not take the rest for all of it.
        stored["candidate"]["has_history"] = False
    stored[SHARED_HISTORY] = {"after": digests[known - 1] if known else None, "digests": digests[known:]}
    return json_line(stored)


def _digests(messages: list[Json]) -> Iterator[str]:
    so_far = hashlib.sha256()
    for message in messages:
        so_far.update(json_line(message).encode())
        yield so_far.hexdigest()[:24]
