"""Whenever the diff reports nothing looser or unclassified, no call that OLD stops passes NEW."""

import random
from collections import Counter

import pytest

from replaygate.baseline.waivers import Waivers
from replaygate.review.diff.policy import diff_policies
from replaygate.traces import read_value
from tests.review.helpers import compiled
from tests.review.strategies import conversation, policy_pair


def passes(gate, trace):
    verdict = gate.judge(trace)
    Waivers(gate.policy, str).apply(verdict)
    return verdict.passed


def try_pair(seed, conversations, seen):
    rng = random.Random(seed)
    first, second = policy_pair(rng)
    gates = compiled(first), compiled(second)
    rows = [conversation(rng, {*first, *second}) for _ in range(conversations)]
    outcomes = None
    for old, new in ((0, 1), (1, 0)):
        changes = diff_policies(gates[old], gates[new]).changes
        for change in (change for change in changes if change.example):
            (trace,) = read_value(change.example.row(), "example")
            assert (passes(gates[old], trace), passes(gates[new], trace)) == (False, True), (seed, change)
            seen["examples"] += 1
        if any(change.kind in ("looser", "unclassified") for change in changes):
            continue
        outcomes = outcomes or [[passes(gate, trace) for gate in gates] for trace in read_rows(rows)]
        for row, passed in zip(rows, outcomes, strict=True):
            assert passed[old] or not passed[new], (seed, (first, second)[old], (first, second)[new], row)
        seen["cleared"] += 1
        seen["told apart"] += any(passed[old] != passed[new] for passed in outcomes)


def read_rows(rows):
    return [trace for row in rows for trace in read_value(row, "rows")]


@pytest.mark.parametrize(
    ("seeds", "conversations"),
    [(range(150), 40), pytest.param(range(150, 600), 60, marks=pytest.mark.slow)],
    ids=["quick", "long"],
)
def test_a_diff_with_nothing_looser_lets_nothing_through(seeds, conversations):
    seen = Counter()
    for seed in seeds:
        try_pair(seed, conversations, seen)
    # A diff that objects to everything, or calls that no edit affects, would pass the property for nothing.
    assert seen["cleared"] > len(seeds) * 0.8
    assert seen["told apart"] > len(seeds) * 0.15
    assert seen["examples"] > len(seeds) * 0.3
