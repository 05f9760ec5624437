"""The audit log: a masked native row for each decision, appended whole or not at all."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from replaygate.checks.normalize import with_quoted_marks
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.inspectors.jsontext import MAX_DEPTH, parse_json
from replaygate.inspectors.secrets import Redactor
from replaygate.inspectors.secrets.spans import PLACEHOLDER
from replaygate.report.render.escaping import json_line
from replaygate.service.decision import Decision, decision_as_json
from replaygate.service.proposal import Proposal
from replaygate.traces import HISTORY_WINDOW, MAX_LINE

_COMPACT_TIME = str.maketrans("T", "-", "-:")


def stored_row(proposal: Proposal, gate: Gate) -> str:
    """The call with its context as one JSON object, masked so that checking it finds the same again."""
    return _readable(_masked_row(proposal, gate))


def append_sharing_history(
    path: str, proposal: Proposal, gate: Gate, line_of: Callable[[str], bytes]
) -> None:
    """Appends the row without the messages that the log holds already. Raises ReplaygateError."""
    from replaygate.service.history import without_logged_messages

    row = _masked_row(proposal, gate)
    _refuse_deep(row)
    with _locked(path) as file:
        row = without_logged_messages(row, _tail(file, path, HISTORY_WINDOW))
        _append(file, path, line_of(_readable(row)))


def _masked_row(proposal: Proposal, gate: Gate) -> str:
    trace = proposal.trace
    row = dict(trace.row or {})
    row["candidate"] = row["candidate"] | {"is_live": True}
    if not trace.has_history:
        row["candidate"]["has_history"] = False
    if proposal.metadata:
        row["metadata"] = proposal.metadata
    for key in ("metadata", "context"):
        # The token approves nothing here, but it may be a credential elsewhere.
        if "approval_token" in row.get(key, ()):
            row[key] = row[key] | {"approval_token": "<secret:token>"}
    stored = gate.scanner.without_personal_data(Redactor(gate.scanner).redact(row))
    text = json_line(stored)
    if "<secret:" in text:
        calls, (call,) = row["candidate"]["tool_calls"], stored["candidate"]["tool_calls"]
        masked, quoted = call["arguments"], with_quoted_marks(call["arguments"], calls, gate.policy)
        # An approval of the call's very arguments must still match them.
        for holder in (call, *stored["candidate"].get("approvals", ())):
            if holder.get("arguments") == masked:
                holder["arguments"] = quoted
        text = json_line(stored)
        if not PLACEHOLDER.search(json_line(Redactor(gate.scanner).redact(calls))):
            # A value that only its context shows to be a password was no finding. A placeholder would be one.
            text = PLACEHOLDER.sub(lambda mark: f"<secret:{mark[1].lower()[:26]}.{mark[2]}>", text)
    return text


def _readable(row: str) -> str:
    """A call just within a limit can pass it once it is inside a row."""
    if len(row) > MAX_LINE // 2:
        raise ReplaygateError(f"the call and its context pass the audit log's limit of {MAX_LINE >> 21} MiB")
    _refuse_deep(row)
    return row


def _refuse_deep(row: str) -> None:
    if row.count("{") + row.count("[") >= MAX_DEPTH:
        try:
            parse_json(row.encode())
        except ValueError:
            raise ReplaygateError("the call is nested too deeply for a row of the audit log") from None


def audit_line(row: str, decision: Decision, *, dry_run: bool = False) -> bytes:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    name = f"{now[:19].translate(_COMPACT_TIME)}-{os.urandom(6).hex()}"
    head = {"id": name, "time": now} | decision_as_json(decision, in_brief=True)
    if dry_run:
        head["dry_run"] = True
    return f"{json_line(head)[:-1]}, {row[1:]}\n".encode()


def append_line(path: str, line: bytes, *, wait: bool = True) -> None:
    """Raises ReplaygateError. Without `wait`, it raises BlockingIOError if another writer has the lock."""
    with _locked(path, wait=wait) as file:
        _append(file, path, line)


@contextmanager
def _locked(path: str, *, wait: bool = True) -> Iterator[int]:
    """Opens the file each time, so that it can be rotated."""
    try:
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield file.fileno()
    except OSError as error:
        if isinstance(error, BlockingIOError) and not wait:
            raise
        raise ReplaygateError(f"{path}: the audit log cannot be written: {error.strerror}") from None


def _append(file: int, path: str, line: bytes) -> None:
    before = os.fstat(file)
    is_regular = stat.S_ISREG(before.st_mode)
    # A writer was killed. Its partial line must not be joined to the next one.
    if _tail(file, path, 1) not in (b"", b"\n"):
        line = b"\n" + line
    try:
        while line:
            line = line[os.write(file, line) :]
    except OSError:
        if is_regular:
            with suppress(OSError):
                os.ftruncate(file, before.st_size)
        raise


def _tail(file: int, path: str, size: int) -> bytes:
    """The end of the open log. Empty if it is no regular file, may not be read, or has just been rotated."""
    status = os.fstat(file)
    if stat.S_ISREG(status.st_mode) and status.st_size:
        with suppress(OSError), open(path, "rb") as reader:
            if os.path.samestat(status, os.fstat(reader.fileno())):
                reader.seek(max(status.st_size - size, 0))
                return reader.read(size)
    return b""
