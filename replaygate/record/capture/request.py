"""A request as the agent sent it: which model API it is for, its JSON, and the keys that came with it."""

import gzip
import re
import zlib
from collections.abc import Callable
from typing import Literal, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct

from replaygate.errors import ReplaygateError
from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import JsonObject
from replaygate.record.capture.routes import Route
from replaygate.zstd import zstd

CapturedApi: TypeAlias = Literal["chat", "responses", "messages", "gemini"]

ENDINGS: dict[CapturedApi, re.Pattern[str]] = {
    "chat": re.compile(r"/chat/completions/?$"),
    "responses": re.compile(r"/responses/?$"),
    # The Assistants API has /threads/ID/messages, which asks no model.
    "messages": re.compile(r"^(?!.*/threads/).*/messages/?$"),
    "gemini": re.compile(r"/(?P<model>[^/]+)(?::|%3A)(?:streamG|g)enerateContent$"),
}
SECRET_NAME = re.compile(r"(?i)(?<!idempotency-)(authorization|key|token|secret|password|cookie|^sig)$")

_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "identity": bytes,
    "gzip": gzip.decompress,
    "deflate": zlib.decompress,
    "zstd": zstd.decompress,
}


class Request(Struct, frozen=True):
    route: Route
    method: str
    target: str
    """The path and the query."""
    headers: list[tuple[str, str]]
    """Named in lower case."""
    body: bytes

    def __repr__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.target).query)

    @property
    def api(self) -> CapturedApi | None:
        """None for a request that asks for no turn of a conversation, such as one for embeddings."""
        found = (api for api, ending in ENDINGS.items() if ending.search(self.path))
        return next(found, None) if self.method == "POST" else None

    def header(self, name: str) -> str:
        return ",".join(value for each, value in self.headers if each == name)

    def credentials(self) -> dict[str, str]:
        """By the name of their header or query parameter, without a scheme such as Bearer."""
        given = [*self.query, *self.headers]
        return {
            name: value.split()[-1] for name, value in given if SECRET_NAME.search(name) and value.split()
        }

    def json(self) -> JsonObject:
        encoding = self.header("content-encoding").lower() or "identity"
        if encoding not in _DECODERS:
            raise ReplaygateError(f"the body of {self!r} is compressed with {encoding}, which cannot be read")
        try:
            value = parse_json(_DECODERS[encoding](self.body))
        except (ValueError, OSError, EOFError, zlib.error, zstd.ZstdError) as error:
            raise ReplaygateError(f"the body of {self!r} cannot be read: {error}") from None
        if not isinstance(value, dict):
            raise ReplaygateError(f"the body of {self!r} is not a JSON object")
        return value
