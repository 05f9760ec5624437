"""Listens on a loopback port for each route, and hands each request to a function."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, TypeAlias

from replaygate.record.capture.request import Request
from replaygate.record.capture.routes import Route

Handle: TypeAlias = Callable[[Request, "Client"], None]

_WITHOUT_BODY = (204, 304)


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, route: Route, handle: Handle) -> None:
        super().__init__(("127.0.0.1", 0), Client)
        self.route, self.handle = route, handle


class Client(BaseHTTPRequestHandler):
    """One connection from the agent."""

    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status: int, headers: Iterable[tuple[str, str]], chunks: Iterable[bytes]) -> None:
        """Each chunk leaves at once. If `chunks` raises, the agent sees the connection close."""
        keep_open, self.close_connection = not self.close_connection, True
        has_body = self.command != "HEAD" and status not in _WITHOUT_BODY
        is_chunked = has_body and self.request_version != "HTTP/1.0"
        self.send_response_only(status)
        for name, value in [*headers, *([("transfer-encoding", "chunked")] if is_chunked else [])]:
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk) if is_chunked else chunk)
        if is_chunked:
            self.wfile.write(b"0\r\n\r\n")
            self.close_connection = not keep_open

    def refuse(self, status: int, cause: str) -> None:
        error = {"type": "api_error", "code": status, "message": f"replaygate: {cause}"}
        self.answer(status, [("content-type", "application/json")], [json.dumps({"error": error}).encode()])

    def handle(self) -> None:
        with suppress(ConnectionError):  # The agent may leave at any time.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line may hold a key."""

    def _serve(self) -> None:
        try:
            body = self._body()
        except ValueError:
            self.send_error(400, "The length of the body cannot be read")
            return
        # Anything but a path could change the host that it is added to.
        if not self.path.startswith("/"):
            self.send_error(400, "Expected a path")
            return
        headers = [(name.lower(), value) for name, value in self.headers.items()]
        self.server.handle(Request(self.server.route, self.command, self.path, headers, body), self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve  # noqa: N815

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            return self._read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            chunks.append(self._read(size))
            self.rfile.readline()
        while self.rfile.readline().strip():  # Trailers.
            pass
        return b"".join(chunks)

    def _read(self, size: int) -> bytes:
        if size < 0 or len(data := self.rfile.read(size)) < size:
            raise ValueError("the body is not as long as it says")
        return data


@contextmanager
def listening(routes: Sequence[Route], handle: Handle) -> Iterator[dict[str, str]]:
    """Gives the environment in which a command's requests reach `handle`, each on a thread of its own."""
    environment = dict(os.environ)
    with ExitStack() as servers:
        for route in routes:
            server = servers.enter_context(_Server(route, handle))
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            servers.callback(server.shutdown)
            environment[route.variable] = route.through(server.server_address[1])
        # A company's proxy cannot reach this machine's loopback.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if exempt != "*":
            hosts = f"{exempt},127.0.0.1" if exempt else "127.0.0.1"
            environment |= {"NO_PROXY": hosts, "no_proxy": hosts}
        yield environment
