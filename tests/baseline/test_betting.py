"""The properties on which `alpha` rests, worked out exactly."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pytest

from replaygate.baseline.betting import Pairs, head_start, pooled, run_score, run_stake, suspect_score
from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.schedule import next_round
from replaygate.baseline.statistics import Table
from replaygate.baseline.suspects import Retried

RATES = [Fraction(tenths, 10) for tenths in range(11)]
NO_WORSE = [(now, before) for now, before in itertools.product(RATES, RATES) if now <= before]
ROSE, FELL, CLEAN = Table(0, 1, 1, 1), Table(1, 1, 0, 1), Table(0, 1, 0, 1)


def next_pairs(pairs, rate_now, rate_before):
    for now, before in itertools.product((0, 1), repeat=2):
        chance = (rate_now if now else 1 - rate_now) * (rate_before if before else 1 - rate_before)
        yield chance, pooled([pairs, Pairs(1, now, before, now * before)])


def noise_tests(*ids):
    retried = {str(n): Retried(str(n), table, pairs) for n, (table, pairs) in enumerate(ids)}
    return NoiseTests({"e": Counter(table for table, _ in ids)}, 0.05, {"e": retried})


@pytest.mark.parametrize("score", [suspect_score, lambda pairs: run_score(pairs, Fraction(3, 5))])
@pytest.mark.parametrize("so_far", [Pairs(), Pairs(4, 4, 0, 0), Pairs(5, 3, 2, 1), Pairs(3, 0, 0, 0)])
def test_no_pair_raises_the_expected_score_unless_the_new_stack_is_worse(score, so_far):
    def expected(*rates):
        return sum(chance * score(pairs) for chance, pairs in next_pairs(so_far, *rates))

    assert score(Pairs()) == 1
    assert max(expected(*rates) for rates in NO_WORSE) <= score(so_far) < expected(1, 0)


@pytest.mark.parametrize("varying", [1, 5, 9, 30])
def test_the_mean_head_start_is_under_the_level_and_more_hits_never_lower_it(varying):
    level = Fraction(9, 200)
    starts = [head_start({ROSE: rose, FELL: varying - rose}, level) for rose in range(varying + 1)]
    mean = sum(math.comb(varying, rose) * start for rose, start in enumerate(starts)) / 2**varying
    assert mean == level - (level / 2) ** 2
    assert starts == sorted(starts)


def test_the_stake_follows_the_recorded_trials():
    assert [run_stake({ROSE: rose, FELL: 2, CLEAN: 9}) for rose in (1, 2, 6)] == [0, 0, Fraction(2, 5)]


@pytest.mark.parametrize("rate", [Fraction(1, 10), Fraction(1, 2), Fraction(4, 5)])
def test_a_suspect_that_did_not_change_is_confirmed_within_its_share_of_alpha(rate):
    """Even by someone who looks after every pair, and never gives up."""
    going, confirmed = {Pairs(): Fraction(1)}, 0
    for _ in range(10):
        after = Counter()
        for pairs, chance in going.items():
            for step, longer in next_pairs(pairs, rate, rate):
                after[longer._replace(both=0)] += chance * step
        going = {
            pairs: p for pairs, p in after.items() if not noise_tests((ROSE, pairs)).is_confirmed("e", "0")
        }
        confirmed += sum(after.values()) - sum(going.values())
    assert 0 < confirmed <= Fraction(1, 200)


def test_the_recorded_trials_are_no_evidence_for_a_suspect():
    four = Pairs(4, 4, 0, 0)
    scores = {noise_tests((table, four)).retrials["e"].best_score for table in (ROSE, Table(0, 2, 2, 2))}
    assert scores == {suspect_score(four)}
    assert not noise_tests((ROSE, four)).is_confirmed("e", "0")


def test_more_suspects_need_more_evidence():
    five, slip = (ROSE, Pairs(5, 5, 0, 0)), (ROSE, Pairs(1))
    assert noise_tests(five).is_confirmed("e", "0")
    assert not noise_tests(five, slip, slip).is_confirmed("e", "0")


def test_an_id_that_is_no_suspect_is_never_confirmed():
    assert not noise_tests((CLEAN, Pairs(9, 9, 0, 0))).is_confirmed("e", "0")


def test_pairs_go_first_to_suspects_then_to_a_run_that_is_close_and_never_past_the_budget():
    def chosen(suspects, pairs, spent=0):
        tests = noise_tests(*[(ROSE, pairs)] * suspects, *[(CLEAN, Pairs())] * 20)
        return sorted(map(int, next_round(tests, tests.retrials["e"].ids, spent, 100)))

    assert chosen(5, Pairs()) == [0, 1, 2, 3, 4]
    assert chosen(5, Pairs(), spent=95) == [0, 1]
    assert (len(others := chosen(5, Pairs(1))), min(others) >= 5) == (5, True)
    assert chosen(5, Pairs(1, 0, 1, 0)) == chosen(4, Pairs(1)) == chosen(6, Pairs()) == []
