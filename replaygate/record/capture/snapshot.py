"""Runs a command up to its first model request, which goes no further."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event

from msgspec import Struct, convert, to_builtins

from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import JsonObject
from replaygate.record.capture import command
from replaygate.record.capture.connection import connection_of, dummy_keys
from replaygate.record.capture.request import CapturedApi, Request
from replaygate.record.capture.routes import Route, all_routes
from replaygate.record.capture.rows import without_secrets
from replaygate.record.capture.server import Client, listening
from replaygate.record.capture.turn_settings import TurnSettings, settings_of
from replaygate.record.processes import kill_tree

_POLL_SECONDS = 0.02
_STDERR = 2


class Snapshot(Struct, frozen=True):
    turn: TurnSettings
    connection: JsonObject
    route: Route


class _FirstRequest:
    def __init__(self) -> None:
        self.others: dict[str, None] = {}
        self.command_ended = Event()
        self._requests: SimpleQueue[tuple[Request, CapturedApi]] = SimpleQueue()

    def handle(self, request: Request, client: Client) -> None:
        if api := request.api:
            self._requests.put((request, api))
            # Even an error is an answer, on which the code might fall back to another model or act.
            self.command_ended.wait()
            client.close_connection = True
        else:
            self.others[repr(request)] = None
            client.refuse(400, "snapshot passes no request on")

    def wait(self, child: "subprocess.Popen[bytes]", seconds: float) -> tuple[Request, CapturedApi] | None:
        deadline, is_running = time.monotonic() + seconds, True
        while is_running and time.monotonic() < deadline:
            is_running = child.poll() is None
            with suppress(Empty):
                return self._requests.get(timeout=_POLL_SECONDS)
        return None


def take(
    argv: Sequence[str], timeout: float, scanner: SecretScanner, notify: Callable[[str], None]
) -> Snapshot:
    routes, first = all_routes(os.environ), _FirstRequest()
    with listening(routes, first.handle) as environment:
        environment |= dummy_keys(environment)
        child = command.start(argv, environment, stdout=_STDERR, start_new_session=True)
        try:
            caught = first.wait(child, timeout)
            status = child.poll()
        finally:
            kill_tree(child.pid)
            child.wait()
            first.command_ended.set()
    if caught is None:
        cause = command.no_request(status, first.others, routes)
        raise ReplaygateError(cause if status is not None else f"in {timeout:g} s, {cause}")
    request, api = caught
    keys = {*request.credentials().values(), *(each.value for each in scanner.secrets_in(dict(os.environ)))}
    turn = without_secrets(to_builtins(settings_of(request, api, notify)), keys, scanner)
    return Snapshot(
        convert(turn, TurnSettings), connection_of(request, api, environment, notify), request.route
    )
