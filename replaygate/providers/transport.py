"""Posts JSON to one URL, within a time limit, and tries again where that can help."""

import asyncio
import ipaddress
import json
import math
import os
import random
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx

from replaygate.inspectors.jsontext import parse_json
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import Json, JsonObject
from replaygate.providers.base import HIDDEN_KEY, Endpoint, ProviderError, hide_keys
from replaygate.text import shorten

FIRST_WAIT = 0.5
MAX_WAIT = 60.0
MAX_RESPONSE = 32 << 20
MAX_QUOTE = 500

_WORTH_RETRYING = (408, 409, 429)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def trusted_certificates(url: str) -> ssl.SSLContext:
    """Obeys SSL_CERT_FILE and SSL_CERT_DIR, which httpx does only along with the proxy variables."""
    if urlsplit(url).scheme != "https":
        # Certificates are slow to load, and plain http needs none. This context trusts no server.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        file = os.environ.get("SSL_CERT_FILE")
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise ProviderError(f"SSL_CERT_FILE names {file}, which cannot be used: {cause}") from None


class Transport:
    """Follows no redirect, so the key goes to the endpoint's URL and nowhere else."""

    def __init__(self, endpoint: Endpoint, headers: dict[str, str]) -> None:
        """Raises ProviderError for a URL or a key that cannot be used."""
        self._endpoint = endpoint
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ProviderError("the API key holds a line break or another character that no key has")
        try:
            url, local = httpx.URL(endpoint.url), is_loopback(endpoint.url)
        except (httpx.InvalidURL, ValueError):
            raise ProviderError("the model's URL cannot be read") from None
        if url.scheme not in ("http", "https") or not url.host:
            raise ProviderError("the model's URL must start with https:// or http://, and name a host")
        self._server = url.netloc.decode()
        self._client = httpx.AsyncClient(
            headers=headers | {"content-type": "application/json", "user-agent": "replaygate"},
            timeout=None,
            limits=httpx.Limits(max_connections=None),
            trust_env=not local,
            verify=trusted_certificates(endpoint.url),
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def post(self, request: JsonObject) -> JsonObject:
        """Raises ProviderError."""
        body = json.dumps(request).encode()
        attempt = 0
        while True:
            wait = advice = None
            try:
                response, data = await self._attempt(body)
                wait, advice = asked_wait(response.headers), response.headers.get("x-should-retry")
                return self._parse_response(response.status_code, data)
            except ProviderError as error:
                retryable = error.status is None or error.status in _WORTH_RETRYING or error.status >= 500
                retryable = {"true": True, "false": False}.get(advice or "", retryable)
                if not retryable or not self._endpoint.retries:
                    raise
                if attempt == self._endpoint.retries:
                    raise ProviderError(f"{error} (tried {attempt + 1} times)", error.status) from None
                if wait is not None and wait > MAX_WAIT:
                    cause = f"{error} (it asks for a wait of {wait:.0f} s)"
                    raise ProviderError(cause, error.status) from None
            backoff = min(FIRST_WAIT * 2**attempt, MAX_WAIT) * random.uniform(0.75, 1)
            await asyncio.sleep(backoff if wait is None else wait)
            attempt += 1

    async def _attempt(self, body: bytes) -> tuple[httpx.Response, bytes]:
        url, seconds = self._endpoint.url, self._endpoint.timeout
        data = bytearray()
        try:
            async with asyncio.timeout(seconds), self._client.stream("POST", url, content=body) as response:
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_RESPONSE:
                        cause = f"the reply is larger than the limit of {MAX_RESPONSE >> 20} MiB"
                        raise ProviderError(cause, response.status_code)
        except TimeoutError:
            raise ProviderError(f"{self._server} gave no answer in {seconds:g} s") from None
        except httpx.HTTPError as error:
            cause = self._safe_excerpt(str(error) or type(error).__name__)
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause += ". If a private authority signed it, name that one's certificate in SSL_CERT_FILE"
            raise ProviderError(f"the request to {self._server} failed: {cause}") from None
        return response, bytes(data)

    def _parse_response(self, status: int, data: bytes) -> JsonObject:
        data = hide_keys(data, self._endpoint.secrets)
        try:
            value = parse_json(data)
        except ValueError:
            value = None
        if 200 <= status < 300 and isinstance(value, dict) and not value.get("error"):
            return value
        message = self._safe_excerpt(_error_message(value) or data[: 1 << 16].decode(errors="replace"))
        what = " with no JSON object" if status < 300 and not isinstance(value, dict) else ""
        raise ProviderError(f"{self._server} answered {status}{what}: {message or 'no body'}", status)

    def _safe_excerpt(self, text: str) -> str:
        for key in self._endpoint.secrets:
            text = text.replace(key, HIDDEN_KEY)
        return shorten(" ".join(SecretScanner().mask(text).split()), MAX_QUOTE)


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for, in any of the three forms of Retry-After."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def _error_message(value: Json) -> str | None:
    if isinstance(value, list) and value:  # Gemini wraps its error in a list.
        value = value[0]
    error = value.get("error") if isinstance(value, dict) else None
    if not isinstance(error, dict) or not isinstance(message := error.get("message"), str):
        return None
    return f"{message} ({error['param']})" if error.get("param") else message
