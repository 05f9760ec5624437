"""A secret's position in a string, and the masks and placeholders that replace it."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from replaygate.inspectors.patterns import lazy, spans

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


def matches(kind: str, pattern: str, text: str) -> Iterator[Secret]:
    """Each match of an RE2 pattern, or of its first group, as a secret of that kind."""
    return (Secret(kind, text[start:end], start, end) for start, end in spans(pattern, text))


def kind_named(name: str) -> str:
    """A rule's name, in a form that fits in a placeholder."""
    return re.sub(r"[^a-z0-9_.-]+", "_", name.lower())[:36] or "secret"


def placeholders(text: str) -> list[Secret]:
    return [Secret(mark[1], mark[0], *mark.span()) for mark in PLACEHOLDER.finditer(text)]


def between_marks(text: str, detect: Callable[[str], list[Secret]]) -> list[Secret]:
    """Runs `detect` on all but the masks and placeholders, which must never be masked again."""
    if "<secret:" not in text:
        return detect(text)
    edges = [0, *(edge for mark in _MARK.finditer(text) for edge in mark.span()), len(text)]
    return [
        secret.moved(start + secret.start, start + secret.end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        for secret in detect(text[start:end])
    ]


def merged(text: str, secrets: list[Secret]) -> list[Secret]:
    """Joins overlapping secrets, in text order. The one listed first gives the kind."""
    groups: list[list[int]] = []
    for start, end, rank in sorted((secret.start, secret.end, rank) for rank, secret in enumerate(secrets)):
        if groups and start < groups[-1][1]:
            groups[-1][1:] = max(groups[-1][1], end), min(groups[-1][2], rank)
        else:
            groups.append([start, end, rank])
    return [Secret(secrets[rank].kind, text[start:end], start, end) for start, end, rank in groups]


def replaced(text: str, secrets: list[Secret], mark: Callable[[Secret], str] | None = None) -> str:
    """Puts `mark(secret)`, or else `<secret:KIND>`, in the place of each secret. They may overlap."""
    parts: list[str] = []
    position = 0
    for secret in merged(text, secrets):
        parts += text[position : secret.start], mark(secret) if mark else f"<secret:{secret.kind}>"
        position = secret.end
    return "".join(parts) + text[position:]


def mask_of_each_line(secret: Secret) -> str:
    return "\n".join(line and f"<secret:{secret.kind}>" for line in secret.value.split("\n"))
