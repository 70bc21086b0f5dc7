"""Evening out sequencing depth between groups.

Shares from fewer reads are noisier and have more zeros, whatever the transform, and a k-sample test reports
that as a difference. Only discarding the surplus reads removes it.
"""

from collections.abc import Sequence

import numpy as np

from kerdaa_cli.stats.ranks import mid_ranks

LEAST_RATIO = 1.1
LEVEL = 0.05


def depth_differs(depths: np.ndarray, groups: Sequence[np.ndarray]) -> bool:
    """Whether the groups' median depths are apart, and a Kruskal–Wallis test finds their depths to differ."""
    medians = [np.median(depths[own]) for own in groups]
    if not max(medians) > LEAST_RATIO * min(medians):
        return False
    from scipy.special import chdtrc

    ranks = mid_ranks(depths[None])[0] - (len(depths) - 1) / 2
    h = sum(len(own) * ranks[own].mean() ** 2 for own in groups) / ranks.var(ddof=1)
    return bool(chdtrc(len(groups) - 1, h) < LEVEL)


def thinned(counts: np.ndarray, groups: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Counts with reads dropped at random, until each quantile of depth is that of the shallowest group."""
    depths = np.nansum(counts, axis=1)
    kept = np.empty(len(counts))
    for own in groups:
        places = (mid_ranks(depths[own][None])[0] + 0.5) / len(own)
        targets = np.min([np.quantile(depths[other], places, method="hazen") for other in groups], axis=0)
        kept[own] = np.minimum(targets / depths[own], 1)
    rows, columns = np.nonzero(counts > 0)
    result = counts.copy()
    result[rows, columns] = rng.binomial(counts[rows, columns].astype(np.int64), kept[rows])
    emptied = ~(result > 0).any(axis=1)
    result[emptied] = counts[emptied]
    return result
