"""Runs the service until it is told to stop."""

import asyncio
import ipaddress
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from replaygate.errors import ReplaygateError
from replaygate.service.app import Service, build_app

HEADER_SECONDS = 10
SHUTDOWN_SECONDS = 30


class _Connection(AutoHTTPProtocol):  # type: ignore[valid-type, misc]
    """Uvicorn waits for ever for headers, and for the rest of a refused body. Neither needs a token."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._limit = self.loop.call_later(HEADER_SECONDS, self._drop_if_idle)
        super().connection_made(transport)

    def on_response_complete(self) -> None:
        self._limit.cancel()
        self._limit = self.loop.call_later(HEADER_SECONDS, self._drop_if_idle)
        super().on_response_complete()

    def connection_lost(self, error: Exception | None) -> None:
        self._limit.cancel()
        super().connection_lost(error)

    def _drop_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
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
