"""What flows through a run. Each stage passes on the events that it has no use for, and adds its own.

An error is an event too: the run goes on, and ends with exit status 2.
"""

from typing import TypeAlias

from msgspec import Struct

from replaygate.errors import ReplaygateError
from replaygate.model.summary import BaselineSummary
from replaygate.model.verdict import Verdict
from replaygate.runner.judging import Tally


class Note(Struct, frozen=True):
    """A sentence for the summary."""

    text: str


class UnusedWaivers(Struct, frozen=True):
    names: list[str]


class Compared(Struct, frozen=True):
    """A verdict that has been compared with the baseline."""

    verdict: Verdict
    scope: str
    """How much must be judged again for its failure to show again: "trace", "id" or "run"."""
    baseline: Verdict | None
    """Only in an excerpt: the baseline's verdict that it is shown beside."""


Event: TypeAlias = Verdict | Compared | Tally | ReplaygateError | Note | UnusedWaivers | BaselineSummary
