"""What is known about the value of a PowerShell expression."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from msgspec import Struct

from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.paths import posix_path

_MAX_COMBINATIONS = 64


class Value(Struct, frozen=True):
    items: Sequence[str] = (UNKNOWN,)
    """The members of a list, or the texts that one value may have."""
    is_list: bool = False
    is_deep: bool = False
    """Whether the items are paths that stand for all that is under them too."""
    listed: Sequence[str] = ()
    """The paths of which the items are a listing. Each may be a file itself."""
    table: "dict[str, Value] | None" = None
    is_code: bool = False
    """A script block, which has been read where it was written."""

    @property
    def text(self) -> str:
        return " ".join(self.items)

    @property
    def paths(self) -> list[str]:
        return [posix_path(item) for item in self.items if item]


ANY, NOTHING = Value(), Value(())


def gathered(values: Iterable[Value]) -> Value:
    found = [value for value in values if value.items]
    if len(found) == 1:
        return found[0]
    return Value(
        [item for value in found for item in value.items],
        is_list=True,
        is_deep=any(value.is_deep for value in found),
        listed=[path for value in found for path in value.listed],
    )


def concatenated(values: Sequence[Value], separator: str = "") -> Value:
    choices = [value.items or [""] for value in values]
    if prod(map(len, choices)) > _MAX_COMBINATIONS:
        choices = [items if len(items) == 1 else [UNKNOWN] for items in choices]
    items = [separator.join(parts) for parts in product(*choices)]
    return Value(items, is_deep=any(value.is_deep for value in values))
