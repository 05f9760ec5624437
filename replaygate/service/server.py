"""Runs the service until it is told to stop."""

import asyncio
import ipaddress
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

import uvicorn
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from replaygate.errors import ReplaygateError
from replaygate.service.app import BODY_ARRIVED, Service, build_app

HEADER_SECONDS = 10
SHUTDOWN_SECONDS = 30


class _JoiningTransport:
    """Sends an answer's headers and body in one write. A second one costs about as much as a check."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._held: list[bytes] = []

    def write(self, data: bytes) -> None:
        if self._held or data.startswith(b"HTTP/1.1 200 "):
            self._held.append(data)
        else:
            self._transport.write(data)

    def flush(self) -> None:
        if self._held:
            self._transport.write(b"".join(self._held))
            self._held.clear()

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _Connection(AutoHTTPProtocol):  # type: ignore[valid-type, misc]
    """Uvicorn waits for ever for headers, and for the rest of a refused body. Neither needs a token."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._answered_at = self.loop.time()
        self._limit = self.loop.call_later(HEADER_SECONDS, self._drop_if_idle)
        super().connection_made(_JoiningTransport(transport))

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is not None and not self.cycle.more_body:
            self.cycle.scope[BODY_ARRIVED] = True

    def on_response_complete(self) -> None:
        self.transport.flush()
        self._answered_at = self.loop.time()
        super().on_response_complete()

    def connection_lost(self, error: Exception | None) -> None:
        self._limit.cancel()
        super().connection_lost(error)

    def _drop_if_idle(self) -> None:
        """One timer serves all of a connection's requests, as setting one for each would slow them."""
        is_idle = self.cycle is None or self.cycle.response_complete
        left = self._answered_at + HEADER_SECONDS - self.loop.time() if is_idle else HEADER_SECONDS
        if left > 0:
            self._limit = self.loop.call_later(left, self._drop_if_idle)
        else:
            self.transport.abort()


def serve(service: Service, host: str, port: int, notify: Callable[[str], None]) -> None:
    config = uvicorn.Config(
        build_app(service),
        http=_Connection,
        ws="none",
        lifespan="on",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop(*_: object) -> None:
        server.should_exit = True

    async def run(listener: socket.socket) -> None:
        # Once it has shut down, uvicorn raises the signal again, which would otherwise kill the process.
        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        if sys.platform != "win32":
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, service.reload)
        _announce(listener, service, notify)
        await server.serve([listener])

    with _listen(host, port) as listener, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(run(listener))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ReplaygateError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(listener: socket.socket, service: Service, notify: Callable[[str], None]) -> None:
    host, port = listener.getsockname()[:2]
    notify(f"Serving {service.describe_policy()} on http://{f'[{host}]' if ':' in host else host}:{port}")
    if not ipaddress.ip_address(host).is_loopback:
        notify("warning: other machines can connect, and plain HTTP shows them the token. Put TLS in front.")
    if service.checker.decider.judge_options is not None and service.judge is None:
        notify("warning: GATE_LLM_URL is not set, so no call that the policy leaves to the judge is allowed.")
