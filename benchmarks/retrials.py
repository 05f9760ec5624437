"""How often `replay --base` ends in red, and what it costs. docs/cost.md quotes the table.

Run: python benchmarks/retrials.py [--runs N] [--seed N]
"""

import argparse
import random
from collections import Counter

from replaygate.baseline.betting import Pairs, pooled
from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.schedule import default_budget, next_round
from replaygate.baseline.statistics import Table
from replaygate.baseline.suspects import Retried
from replaygate.model.verdict import key_of

ALPHA = 0.05
ENTRY = "approval_missing"
USUAL = [0.0] * 30 + [0.03 * (number + 0.5) for number in range(20)]

Rates = list[tuple[float, float]]
"""For each fixture, the chance that a trial has the finding: on the old stack, and on the new."""


def risen(rates: list[float], points: int = 0) -> Rates:
    return [(rate, rate + points / 100) for rate in rates]


SCENARIOS: dict[str, Rates] = {
    "None": risen(USUAL),
    "None, every trial a coin flip": risen([0.5] * 50),
    "One fixture from never to always": [(0.0, 1.0), *risen(USUAL[1:])],
    "One fixture from never to 80%": [(0.0, 0.8), *risen(USUAL[1:])],
    "One fixture from never to 50%": [(0.0, 0.5), *risen(USUAL[1:])],
    "One fixture from 30% to always": [(0.3, 1.0), *risen(USUAL[1:])],
    "Every fixture up 10 points": risen(USUAL, 10),
    "Every fixture up 20 points": risen(USUAL, 20),
    "None, 500 fixtures": risen(USUAL * 10),
    "Every fixture up 3 points, 500 fixtures": risen(USUAL * 10, 3),
}


def pull_request(rates: Rates, rng: random.Random) -> tuple[bool, bool, float]:
    """Whether it is red without retrials and with them, and its trials for each fixture."""
    by_key = {key_of(f"{rng.random()}"): each for each in rates}

    def draw(key: str) -> tuple[bool, bool]:
        before, now = by_key[key]
        return rng.random() < before, rng.random() < now

    ids = {}
    for key in by_key:
        before, now = draw(key)
        ids[key] = Retried(key, Table(before, 1, now, 1), Pairs())
    tables = {ENTRY: Counter(each.table for each in ids.values())}
    spent, budget = 0, default_budget(len(ids))
    while keys := next_round(tests := NoiseTests(tables, ALPHA, {ENTRY: ids}), ids, spent, budget):
        spent += 2 * len(keys)
        for key in keys:
            before, now = draw(key)
            ids[key] = ids[key]._replace(
                pairs=pooled([ids[key].pairs, Pairs(1, now, before, now and before)])
            )
    return (
        NoiseTests(tables, ALPHA).result(ENTRY).regressed,
        tests.result(ENTRY).regressed,
        1 + spent / len(ids),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    print(
        "| Real change | Red without `--base` | Red with it | Trials for each fixture |\n|---|---:|---:|---:|"
    )
    for scenario, rates in SCENARIOS.items():
        rng = random.Random(f"{asked.seed} {scenario}")
        runs = [pull_request(rates, rng) for _ in range(asked.runs)]
        plain, retried, trials = (sum(column) / asked.runs for column in zip(*runs, strict=True))
        print(f"| {scenario} | {plain:.1%} | {retried:.1%} | {trials:.2f} |", flush=True)


if __name__ == "__main__":
    main()
