"""The search, against seeded models of known noise."""

import random
from collections import Counter

import pytest

from replaygate.record.diagnose.isolate import Cause, isolate
from replaygate.record.diagnose.search import Search
from replaygate.record.diagnose.shrink import smallest
from replaygate.record.diagnose.trials import MAX_REQUESTS, BudgetSpentError


def searching(size, fails):
    """The search, and the subsets that it tries, within the default budget."""
    tried = []

    def test(subset):
        if len(tried) == MAX_REQUESTS:
            raise BudgetSpentError
        tried.append(subset)
        return fails(subset)

    return Search(size, test), tried


def simulate(seed, without, with_cause):
    """Whether blame names the one guilty change of 17, and how many requests it makes."""
    chance = random.Random(seed)
    guilty = chance.randrange(17)
    search, tried = searching(17, lambda kept: chance.random() < (with_cause if guilty in kept else without))
    try:
        found = isolate(search)
    except BudgetSpentError:
        found = None
    named = "none" if not isinstance(found, Cause) else "right" if found.items == {guilty} else "wrong"
    return named, len(tried)


def test_a_noisy_cause_is_named_and_seldom_a_wrong_one():
    named = Counter(simulate(seed, 0.05, 0.75)[0] for seed in range(200))
    assert named["right"] >= 180
    assert named["wrong"] <= 10


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_noise_alone_gets_no_cause(rate):
    assert Counter(simulate(seed, rate, rate)[0] for seed in range(100))["none"] >= 97


@pytest.mark.parametrize(
    "guilty", [*({n} for n in range(17)), {0, 16}, {7, 8}, {15, 16}, {3, 11}, {1, 8, 14}]
)
def test_a_steady_cause_among_17_takes_at_most_43_trials(guilty):
    search, tried = searching(17, lambda kept: guilty <= kept)
    assert isolate(search).items == guilty
    assert len(tried) <= (20 if len(guilty) == 1 else 43)


@pytest.mark.parametrize(("always", "obstacle"), [(True, "base_fails"), (False, "not_reproduced")])
def test_it_says_what_is_in_the_way(always, obstacle):
    search, tried = searching(17, lambda kept: always)
    assert isolate(search) == obstacle
    assert len(tried) <= 12


@pytest.mark.parametrize("guilty", [{0}, {3}, {7}, {2, 5}])
def test_changes_that_run_only_together_are_named_only_if_guilty(guilty):
    search, _ = searching(8, lambda kept: None if (2 in kept) != (5 in kept) else guilty <= kept)
    assert isolate(search).items == guilty


@pytest.mark.parametrize("needed", [0, 1, 2, 3, 5, 10, 15, 20, 29])
def test_shrinking_30_messages_takes_at_most_60_trials(needed):
    for seed in range(10):
        wanted = set(random.Random(seed).sample(range(29), needed))
        search, tried = searching(29, wanted.issubset)
        assert search.reproduces()
        assert smallest(search)[0] == wanted
        assert len(tried) <= 60


def test_shrinking_keeps_what_a_noisy_failure_needs():
    def shrunk(chance):
        search, _ = searching(29, lambda kept: chance.random() < (0.75 if 12 in kept else 0.05))
        return search.reproduces() and smallest(search)[0]

    assert sum(shrunk(random.Random(seed)) == {12} for seed in range(100)) >= 90
