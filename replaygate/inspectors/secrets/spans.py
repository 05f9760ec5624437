"""A secret's position in a string, and the masks and placeholders that replace it."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from replaygate.inspectors.patterns import lazy

_KIND = "[a-z0-9_.-]{1,36}|[A-Z_]{1,36}"
PLACEHOLDER = lazy(rf"<secret:({_KIND}):([0-9]{{1,9}})>")
_MARK = lazy(rf"<secret:(?:{_KIND})(?::[0-9]{{1,9}})?>")


class Secret(Struct, frozen=True):
    kind: str
    value: str
    start: int
    end: int

    def moved(self, start: int, end: int) -> "Secret":
        return Secret(self.kind, self.value, start, end)


def kind_named(name: str) -> str:
    """A rule's name, in a form that fits in a placeholder."""
    return re.sub(r"[^a-z0-9_.-]+", "_", name.lower())[:36] or "secret"


def placeholders(text: str) -> list[Secret]:
    return [Secret(mark[1], mark[0], *mark.span()) for mark in PLACEHOLDER.finditer(text)]


def between_marks(text: str, detect: Callable[[str], list[Secret]]) -> list[Secret]:
    """Runs `detect` on all but the masks and placeholders, which must never be masked again."""
    if "<secret:" not in text:
        return detect(text)
    return [
        secret.moved(start + secret.start, start + secret.end)
        for start, end in _gaps(text)
        for secret in detect(text[start:end])
    ]


def _gaps(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for mark in _MARK.finditer(text):
        yield start, mark.start()
        start = mark.end()
    yield start, len(text)


def merged(text: str, secrets: list[Secret]) -> list[Secret]:
    """Joins overlapping secrets, in text order. The one listed first gives the kind."""
    groups: list[list[int]] = []
    for start, end, rank in sorted((secret.start, secret.end, rank) for rank, secret in enumerate(secrets)):
        if groups and start < groups[-1][1]:
            groups[-1][1:] = max(groups[-1][1], end), min(groups[-1][2], rank)
        else:
            groups.append([start, end, rank])
    return [Secret(secrets[rank].kind, text[start:end], start, end) for start, end, rank in groups]


def replaced(text: str, secrets: Iterable[Secret], mark: Callable[[Secret], str]) -> str:
    """`secrets` are in text order and do not overlap."""
    parts: list[str] = []
    position = 0
    for secret in secrets:
        parts += text[position : secret.start], mark(secret)
        position = secret.end
    return "".join(parts) + text[position:]


def mask_of(secret: Secret) -> str:
    return f"<secret:{secret.kind}>"
