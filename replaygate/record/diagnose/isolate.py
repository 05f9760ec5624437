"""Finds the changes that bring a failure about, and confirms each with trials that the search never saw."""

from typing import Literal, TypeAlias

from msgspec import Struct

from replaygate.baseline.statistics import Table, p_value
from replaygate.record.diagnose.search import MAX_ROUNDS, NOTHING, Counts, Search, Subset

Obstacle: TypeAlias = Literal["not_reproduced", "base_fails", "unconfirmed"]

# The counts are tested after each batch of each round, so the level is well below the usual 0.05.
_CONFIRMING_LEVEL = 0.005
_CONFIRMING_BATCHES = (5, 8, 12, 16, 22, 30)
_SCREENING_LEVEL = 0.1
_SCREENING_BATCHES = (2, 4, 6, 9, 12, 16, 20)
_TRIALS_OF_A_FAILING_BASE = 6


class Cause(Struct):
    items: Subset
    with_all: Counts
    without: dict[int, Counts]
    """For each item, the trials with only the others."""


def isolate(search: Search) -> Cause | Obstacle:
    if not search.reproduces():
        return "not_reproduced"
    if not _ends_differ(search):
        return _obstacle(search)
    for care in range(1, MAX_ROUNDS + 1):
        if cause := _confirmed(search, search.minimize(care, least=1)):
            return cause
        if not _ends_differ(search, least=4 * care):
            return _obstacle(search)
    return "unconfirmed"


def _obstacle(search: Search) -> Obstacle:
    return "base_fails" if search.counts[NOTHING].failures else "unconfirmed"


def _ends_differ(search: Search, least: int = 0) -> bool:
    """Whether all the changes fail more often than none. It only decides if a search is worth its cost."""
    for trials in (each for each in _SCREENING_BATCHES if each >= least):
        base = search.sample(NOTHING, trials)
        if base.cannot_run or base.failures == base.trials >= _TRIALS_OF_A_FAILING_BASE:
            return False
        now = search.sample(search.everything, trials)
        if (now.failures == now.trials and not base.failures) or _p(now, base) <= _SCREENING_LEVEL:
            return True
    return False


def _confirmed(search: Search, items: Subset) -> Cause | None:
    cause = Cause(items, Counts(), {item: Counts() for item in sorted(items)})
    controls = {items - {item}: counts for item, counts in cause.without.items()}
    for trials in _CONFIRMING_BATCHES:
        failing = search.sample(items, trials, cause.with_all)
        for subset, counts in list(controls.items()):
            if not counts.trials or _p(failing, counts) > _CONFIRMING_LEVEL:
                search.sample(subset, trials, counts)
            if not counts.trials and subset:
                # That the rest cannot run shows nothing about the failure, so the base is the control.
                del controls[subset]
                search.sample(NOTHING, trials, controls.setdefault(NOTHING, Counts()))
            elif not _table(failing, counts).rose:
                return None
        if all(_p(failing, counts) <= _CONFIRMING_LEVEL for counts in controls.values()):
            return cause
        if not search.fails(items, care=1, fresh=failing) or any(
            subset and search.fails(subset, care=2) for subset in controls
        ):
            return None
    return None


def _table(now: Counts, control: Counts) -> Table:
    return Table(control.failures, control.trials, now.failures, now.trials)


def _p(now: Counts, control: Counts) -> float:
    return float(p_value({_table(now, control): 1})) if now.trials and control.trials else 1.0
