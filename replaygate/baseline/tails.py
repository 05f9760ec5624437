"""The upper tail of a sum of very many hypergeometric counts, in milliseconds.

This is the exact distribution worked in floating point. It is exponentially tilted until the observed sum is
its mean, which keeps a tail of 1e-200 as precise as one of 0.2, and then read back from its Fourier
transform, where adding up 100,000 like counts is a single power.

The plainer ways do not serve. Convolution by repeated squaring gives the same p-values, but takes over 100
times as long: seconds for each test at 100,000 ids. A normal approximation gives other p-values, and NumPy
and SciPy are too heavy to install for one function. The tests compare this with exact fractions and SciPy.
"""

import cmath
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

Strata: TypeAlias = Sequence[tuple[Sequence[float], int]]
"""For each kind of count: the log weights of its values 0, 1, 2…, and how many such counts there are."""

_NEGLIGIBLE = 1e-20
_TILT_STEP = 2**-20
_TILT_STEPS = 2**26


class _Tilted(NamedTuple):
    """One kind of count, with the weight of each value `k` multiplied by `exp(tilt * k)`."""

    chances: list[tuple[int, float]]
    log_total: float
    mean: float
    copies: int


def upper_tail(strata: Strata, observed: int) -> float:
    """The chance that the counts add up to `observed` or more. Below about 1e-308 it is 0."""
    step = bisect_left(range(_TILT_STEPS), observed - 0.5, key=lambda n: _mean(_tilt(strata, n * _TILT_STEP)))
    tilt = step * _TILT_STEP
    tilted = _tilt(strata, tilt)
    log_scale = -tilt * observed + math.fsum(
        after.copies * (after.log_total - before.log_total)
        for before, after in zip(_tilt(strata, 0.0), tilted, strict=True)
    )
    tail = math.fsum(
        chance * math.exp(-tilt * (value - observed)) for value, chance in _sum_from(observed, tilted)
    )
    return min(1.0, math.exp(log_scale) * tail)


def _tilt(strata: Strata, tilt: float) -> list[_Tilted]:
    kinds = []
    for log_weights, copies in strata:
        logs = [log + tilt * value for value, log in enumerate(log_weights)]
        top = max(logs)
        weights = [math.exp(log - top) for log in logs]
        total = math.fsum(weights)
        chances = [(value, weight / total) for value, weight in enumerate(weights) if weight > _NEGLIGIBLE]
        mean = sum(value * chance for value, chance in chances)
        kinds.append(_Tilted(chances, top + math.log(total), mean, copies))
    return kinds


def _mean(kinds: list[_Tilted]) -> float:
    return sum(kind.copies * kind.mean for kind in kinds)


def _sum_from(lowest: int, kinds: list[_Tilted]) -> list[tuple[int, float]]:
    """The values of the sum from `lowest` up, with their chances."""
    variance = sum(
        kind.copies * chance * (value - kind.mean) ** 2 for kind in kinds for value, chance in kind.chances
    )
    # A hypergeometric count is a sum of coin flips. So Bernstein's inequality leaves nothing beyond this
    # reach, and the transform only falls as the frequency rises.
    reach = math.ceil(10 * math.sqrt(variance)) + 35
    period, mean = 2 * reach + 1, _mean(kinds)
    waves = []
    for turn in range(1, reach + 1):
        frequency = math.tau * turn / period
        wave = math.prod(_transform(kind, frequency) ** kind.copies for kind in kinds)
        if abs(wave) < _NEGLIGIBLE:
            break
        waves.append((frequency, wave))

    def chance_of(value: int) -> float:
        swing = sum((wave * cmath.rect(1, frequency * (mean - value))).real for frequency, wave in waves)
        return (1 + 2 * swing) / period

    centre = round(mean)
    return [(value, chance_of(value)) for value in range(max(lowest, centre - reach), centre + reach + 1)]


def _transform(kind: _Tilted, frequency: float) -> complex:
    return sum(cmath.rect(chance, frequency * (value - kind.mean)) for value, chance in kind.chances)
