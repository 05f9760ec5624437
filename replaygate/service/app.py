"""The HTTP service. No error is a decision: a caller runs a call only on 200 with `allow`."""

import asyncio
import hmac
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress

import anyio.to_thread
import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.service.audit import append_line, audit_line
from replaygate.service.decider import judge_setting
from replaygate.service.decision import Decision, decision_as_json
from replaygate.service.judge import Judge
from replaygate.service.workers import CHECK_SECONDS, WORKERS, Checker

OPENAPI_FILE = os.path.join(os.path.dirname(__file__), "openapi.json")
BODY_SECONDS = 10
BODY_ARRIVED = "replaygate.body_arrived"
"""The server sets this key of the scope once the whole body is here, which spares the request a timer."""

_JSON = (b"content-type", b"application/json")
_DECIDING_PATHS = ("/v1/decide", "/")
_encode = msgspec.json.Encoder().encode


class _Log:
    """Writes all the lines that are waiting at once.

    A thread costs a fifth of the throughput, so one is used only to wait for a pipe or for another writer.
    """

    def __init__(self, path: str) -> None:
        append_line(path, b"")
        self._path, self._is_file = path, os.path.isfile(path)
        self._waiting: list[bytes] = []
        self._lock = asyncio.Lock()

    async def write(self, line: bytes) -> None:
        if not self._waiting:
            self._written = asyncio.create_task(self._write_waiting())
        self._waiting.append(line)
        await asyncio.shield(self._written)

    async def _write_waiting(self) -> None:
        async with self._lock:
            lines, self._waiting = b"".join(self._waiting), []
            if self._is_file:
                with suppress(BlockingIOError):
                    append_line(self._path, lines, wait=False)
                    return
            await anyio.to_thread.run_sync(append_line, self._path, lines)


class Service:
    """The deciding endpoint, as an ASGI application. Raises ReplaygateError if it cannot start."""

    def __init__(
        self, policy: str, token: str, notify: Callable[[str], None], *, log: str | None, max_body: int
    ) -> None:
        self._policy, self._token, self._logs = policy, os.fsencode(token), log is not None
        self._max_body, self._notify = max_body, notify
        self.checker = self._load()
        self.reload_failed = False
        self._log = None if log is None else _Log(log)
        self.judge = Judge() if judge_setting("URL") else None
        self._workers = anyio.CapacityLimiter(WORKERS)

    def _load(self) -> Checker:
        return Checker(Gate.load(self._policy), logs=self._logs)

    def describe_policy(self) -> str:
        stamp = self.checker.decider.gate.policy.stamp
        return f"policy {stamp.name} {stamp.version} ({stamp.digest})"

    def reload(self) -> None:
        self.reload_failed = True
        try:
            self.checker = self._load()
        except ReplaygateError as error:
            for line in str(error).splitlines():
                self._notify(f"error: {line}")
            self._notify(f"The reload failed. Keeping {self.describe_policy()}")
        else:
            self.reload_failed = False
            self._notify(f"Reloaded {self.describe_policy()}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._check_headers(scope["headers"])
            answer = await self._answer(await self._read(scope, receive))
        except HTTPException as error:
            await _refusal(None, error)(scope, receive, send)
            return
        headers = [_JSON, (b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})

    async def _answer(self, body: bytes) -> bytes:
        try:
            return _encode(decision_as_json(await self._decide(body)))
        except InputError as error:
            raise HTTPException(400, str(error)) from None
        except TimeoutError:
            raise HTTPException(503, f"the call could not be checked in {CHECK_SECONDS} s") from None
        except anyio.BrokenWorkerProcess:
            self._notify("error: two workers in a row ended while they checked a call; memory may be short")
            raise HTTPException(503, "the worker that checked the call ended; try again") from None
        except ReplaygateError as error:
            self._notify(f"error: {error}")
            raise HTTPException(503, "the decision could not be written to the audit log") from None
        except Exception as error:
            # Not the error's own text, which could quote a secret.
            self._notify(f"error: replaygate crashed on a call, which is a bug: {type(error).__name__}")
            raise HTTPException(500, "the call could not be checked") from None

    def _check_headers(self, headers: list[tuple[bytes, bytes]]) -> None:
        given = dict(headers)
        scheme, _, token = given.get(b"authorization", b"").partition(b" ")
        if not hmac.compare_digest(token.strip(), self._token) or scheme.lower() != b"bearer":
            raise HTTPException(401, "the bearer token is missing or wrong", {"WWW-Authenticate": "Bearer"})
        self._refuse_beyond_limit(int(given.get(b"content-length", 0)))

    def _refuse_beyond_limit(self, size: int) -> None:
        if size > self._max_body:
            raise HTTPException(413, f"the body is larger than the limit of {self._max_body:,} bytes")

    async def _read(self, scope: Scope, receive: Receive) -> bytes:
        body = bytearray()
        try:
            async with nullcontext() if BODY_ARRIVED in scope else asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._refuse_beyond_limit(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            cause = f"the body did not arrive in {BODY_SECONDS} s"
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        raise HTTPException(400, "the connection closed before the body was whole")

    async def _decide(self, body: bytes) -> Decision:
        checker = self.checker
        ruling, row = await checker.check(body, self._workers)
        decision = ruling.decision
        if ruling.question is not None and self.judge:
            decision = await self.judge.decide(ruling, checker.decider)
        if self._log is not None and row is not None:
            await self._log.write(audit_line(row, decision))
        else:
            # All waiting calls are checked before any is answered, which suits the processor's cache.
            await asyncio.sleep(0)
        return decision


def build_app(service: Service) -> ASGIApp:
    async def health(_: Request) -> Response:
        stamp = msgspec.to_builtins(service.checker.decider.gate.policy.stamp)
        return JSONResponse({"status": "ok", "policy": stamp, "reload_failed": service.reload_failed})

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with service.judge.client if service.judge else nullcontext():
            yield

    routes = [
        *(Route(path, service, methods=["POST"]) for path in _DECIDING_PATHS),
        Route("/healthz", health),
        Route("/openapi.json", lambda _: FileResponse(OPENAPI_FILE)),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refusal}, lifespan=lifespan)
    app.router.redirect_slashes = False

    async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        """Routing and middleware would cost about as much as checking a simple call."""
        is_call = scope.get("method") == "POST" and scope["path"] in _DECIDING_PATHS
        await (service if is_call else app)(scope, receive, send)

    return shortcut


def _refusal(_: Request | None, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
