"""Permutation tests that stop once their p-value is plainly not small (after Besag and Clifford, 1991).

A test looks at fixed numbers of draws, and stops at the first where more than ENOUGH reach the observed
value. Its p-value is valid: for any α, take the first look with n draws and (ENOUGH + 1)/n ≤ α, or else
the last. No earlier look can stop with p ≤ α, and a test that goes past this one had p ≤ α here. So ending
with p ≤ α implies that an ordinary test of that fixed size had p ≤ α.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kerdaa_cli.stats.permutation.shuffle import Shuffle

ENOUGH = 20
FIRST_LOOK = 128
TIE = 1e-3  # in standard deviations of the null; single precision errs by less


class Stopped(NamedTuple):
    """For each test. `first_look` has a row of statistics for each draw, the observed first."""

    p_values: np.ndarray
    permutations: np.ndarray
    components: np.ndarray  # the clearest one
    first_look: np.ndarray


def looks(shuffle: Shuffle) -> list[int]:
    """The numbers of draws to look at, the observed one included."""
    sizes = [len(shuffle) if shuffle.exact else FIRST_LOOK]  # the start of an enumeration is no fair sample
    while sizes[-1] < len(shuffle):
        sizes.append(4 * sizes[-1])
    return [*sizes[:-1], len(shuffle)]


def standardised(values: np.ndarray) -> np.ndarray:
    """Each row against the mean and the spread of all other rows. So the observed one is not special."""
    n, centred = len(values), values - values.mean(axis=0, dtype=float)
    others = (np.sum(centred**2, axis=0) - centred**2 * n / (n - 1)) / max(n - 2, 1)
    # Values that differ by rounding alone are equal, and one that stands alone is far out but finite.
    return centred * n / (n - 1) / np.sqrt(others.clip(0) + (1e-3 * values.mean(axis=0)) ** 2 + 1e-30)


def stop_early(
    statistics: Callable[[np.ndarray, slice], np.ndarray], tests: int, shuffle: Shuffle, handicaps: np.ndarray
) -> Stopped:
    """`statistics(tests, draws)` gives them at [draw, test, component]. A test takes the largest."""
    active, values = np.arange(tests), np.empty((0, tests, len(handicaps)), np.float32)
    p_values, permutations, first = np.empty(tests), np.empty(tests, dtype=int), None
    for look in looks(shuffle):
        values = np.concatenate([values, statistics(active, slice(len(values), look))])
        each = standardised(values) - handicaps
        largest = each.max(axis=2)
        first = first or (each[0].argmax(axis=1), largest)
        reached = (largest >= largest[0] - TIE).sum(axis=0)
        p_values[active], permutations[active] = reached / look, look - 1
        active, values = active[reached <= ENOUGH], values[:, reached <= ENOUGH]
        if not len(active):
            break
    assert first
    return Stopped(p_values, permutations, *first)
