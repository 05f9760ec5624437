"""Passes each request on to where it would have gone, and keeps a copy of those that ask a model."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import httpx

from replaygate.providers.transport import is_loopback, trusted_certificates
from replaygate.record.capture.exchange import Exchange
from replaygate.record.capture.request import Request
from replaygate.record.capture.routes import Route
from replaygate.record.capture.server import Client

_CONNECT_SECONDS = 60
# Each of the two connections has its own framing and compression.
_OWN_HEADERS = frozenset(
    "host connection keep-alive proxy-connection proxy-authorization te trailer transfer-encoding upgrade "
    "http2-settings expect content-length accept-encoding".split()
)


class Proxy:
    def __init__(self, routes: Sequence[Route]) -> None:
        self.exchanges: list[Exchange] = []
        self.other_requests: dict[str, None] = {}
        """The method and path of each request that asked no model."""
        self.keys: set[str] = set()
        secure = next((route.origin for route in routes if route.origin.startswith("https:")), "")
        certificates = trusted_certificates(secure)
        self._upstreams = {
            is_local: httpx.Client(
                verify=certificates,
                trust_env=not is_local,
                # The agent's own time limits apply.
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None),
            )
            for is_local in {is_loopback(route.origin) for route in routes}
        }

    def close(self) -> None:
        for upstream in self._upstreams.values():
            upstream.close()

    def handle(self, request: Request, client: Client) -> None:
        self.keys.update(request.credentials().values())
        exchange = Exchange(request)
        if request.header("upgrade").lower() == "websocket":
            self.other_requests[f"a WebSocket to {request.path}"] = None
            client.refuse(426, "a WebSocket cannot be recorded; use HTTP")
            return
        if request.api:
            self.exchanges.append(exchange)
        else:
            self.other_requests[repr(request)] = None
        try:
            with closing(self._send(request)) as response:
                exchange.status = response.status_code
                client.answer(response.status_code, _reply_headers(response), _copied(response, exchange))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Other errors may quote a header.
            detail = str(error) if isinstance(error, httpx.NetworkError) else ""
            exchange.failure = (
                f"the request to {request.route.origin} failed: {detail or type(error).__name__}"
            )
            if exchange.status is None:
                client.refuse(502, exchange.failure)

    def _send(self, request: Request) -> httpx.Response:
        origin = request.route.origin
        upstream = self._upstreams[is_loopback(origin)]
        headers = [(name, value) for name, value in request.headers if name not in _OWN_HEADERS]
        # Built apart from the client, which would add headers and cookies of its own.
        sent = httpx.Request(
            request.method,
            origin + request.target,
            headers=[(name.encode(), value.encode("latin-1")) for name, value in headers],
            content=request.body,
            extensions={"timeout": upstream.timeout.as_dict()},
        )
        sent.headers["accept-encoding"] = "gzip"
        return upstream.send(sent, stream=True)


def _reply_headers(response: httpx.Response) -> list[tuple[str, str]]:
    headers = ((name.decode().lower(), value.decode("latin-1")) for name, value in response.headers.raw)
    return [(name, value) for name, value in headers if name not in (*_OWN_HEADERS, "content-encoding")]


def _copied(response: httpx.Response, exchange: Exchange) -> Iterator[bytes]:
    for chunk in response.iter_bytes():
        if exchange.request.api:
            exchange.chunks.append(chunk)
        yield chunk
    exchange.ended = True
