"""A permutation test that stops once its p-value is plainly not small (after Besag and Clifford, 1991).

The test looks at fixed numbers of draws, and stops at the first where more than ENOUGH reach the observed
value. Its p-value is valid: for any α, take the first look with n draws and (ENOUGH + 1)/n ≤ α, or else
the last. No earlier look can stop with p ≤ α, and a test that goes past this one had p ≤ α here. So ending
with p ≤ α implies that an ordinary test of that fixed size had p ≤ α.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.permutation.pvalues import permutation_p, tail_shares

ENOUGH = 20
FIRST_LOOK = 256
DRAWS_PER_TEST = 50  # so that one discovery among any number of tests can have a q-value of 0.02


@dataclass(frozen=True, eq=False)
class Stopped:
    """The omnibus p-value, the permutations that it took, and each component's value and p-value there."""

    p_value: float
    permutations: int
    statistics: np.ndarray
    p_values: np.ndarray


def most_permutations(requested: int, tests: int) -> int:
    """What a test gets if it never stops early."""
    return max(requested, DRAWS_PER_TEST * tests - 1)


def looks(total: int) -> list[int]:
    """The numbers of draws to look at, the observed one included. All but the last are squares."""
    sizes = [FIRST_LOOK]
    while sizes[-1] < total:
        sizes.append(4 * sizes[-1])
    return [*sizes[:-1], total]


def stop_early(nulls: Iterable[np.ndarray], two_sided: Sequence[bool]) -> Stopped:
    """Rank the sum of the components' 1/p among the draws, look by look.

    Each look has a row for each draw, the observed one first, and a column for each component.
    """
    for null in nulls:
        shares = np.array([tail_shares(column) for column in np.where(two_sided, np.abs(null), null).T])
        p_value = permutation_p((1 / shares).sum(axis=0))
        if round(p_value * len(null)) > ENOUGH:
            break
    return Stopped(p_value, len(null) - 1, null[0].copy(), shares[:, 0].copy())
