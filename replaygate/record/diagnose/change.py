"""One change to a stack, and its masked form, which is all that may be shown."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple, Self, TypeAlias

from msgspec import Struct

from replaygate.inspectors.secrets import SecretScanner

Kind: TypeAlias = Literal["prompt", "tool", "tool_order", "parameter", "model", "setting", "file"]


class Excerpt(NamedTuple):
    """Some lines of a text. A secret may be known only by the lines around them, so the text stays whole."""

    text: bytes
    lines: Sequence[int]
    """Counted from 0."""

    @classmethod
    def of(cls, *lines: str) -> Self:
        return cls.whole("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))

    @classmethod
    def whole(cls, text: bytes) -> Self:
        return cls(text, range(text.removesuffix(b"\n").count(b"\n") + bool(text)))


class Change(Struct, frozen=True):
    kind: Kind
    file: str
    line: int
    """In the file as it is now. For removed lines, the line that follows them."""
    removed: Excerpt
    added: Excerpt
    name: str | None = None
    """The tool or the setting, or what happened to a whole file."""


class MaskedChange(Struct, frozen=True):
    kind: Kind
    file: str
    line: int
    removed: list[str]
    added: list[str]
    name: str | None


def masked(changes: Iterable[Change], scanner: SecretScanner) -> Iterator[MaskedChange]:
    @cache
    def lines_of(*versions: bytes) -> list[list[str]]:
        texts = [each.decode("utf-8-sig", "replace").replace("\r\n", "\n") for each in versions]
        known = scanner.secrets_in([{"": text} for text in texts])
        return [scanner.masked_lines(text, known) for text in texts]

    for change in changes:
        old, new = lines_of(change.removed.text, change.added.text)
        yield MaskedChange(
            change.kind,
            scanner.mask(change.file),
            change.line,
            [old[number] for number in change.removed.lines],
            [new[number] for number in change.added.lines],
            change.name and scanner.mask(change.name),
        )
