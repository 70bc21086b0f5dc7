"""A table's columns: its features, and the modules of related features that a tree of them gives.

Real changes are seldom one pair or the whole table. They are a pathway or a guild.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerdaa_cli.stats.differential.scores import Scores, standardised
from kerdaa_cli.stats.geometry.ranks import tie_bounds

HIGHEST_FLOOR = 0.7  # a rarer feature counts in its table's kernel, but is no column
MOST_IN_TREE = 2000  # features
LARGEST_SET = 30  # features, in a module that is tested on its own
CLOSENESS = 0.3  # there, the least mean correlation of a member with the others


@dataclass(frozen=True, eq=False)
class Columns:
    """A row of `values` for each feature of `scores` in `features`, then for each module or set.

    They have mean 0 and variance 1 in every group. A module is the signed sum of its features.
    """

    scores: Scores
    features: np.ndarray
    values: np.ndarray
    modules: list[np.ndarray]  # the rows of each one's features

    def members(self, row: int) -> np.ndarray:
        return np.array([row]) if row < len(self.features) else self.modules[row - len(self.features)]

    @cached_property
    def priors(self) -> np.ndarray:
        """By size. They rise to 8 features, and fall past 16, where a tree has many near-copies."""
        sizes = np.array([1] * len(self.features) + [len(module) for module in self.modules])
        return np.minimum(sizes, 8) * np.minimum(1, 16 / sizes)

    def through_ranks(self, rows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """What ranking these features afresh would add to influence values that have these slopes in them."""
        order, below, through = (places[rows] for places in self._ties)
        measured = ~np.isnan(self.scores.quantiles[self.features[rows]])
        n, counts = slopes.shape[1], measured.sum(axis=1, keepdims=True)
        starts = np.arange(len(rows))[:, None]
        running = np.zeros((len(rows), n + 1), slopes.dtype)
        np.cumsum(slopes.take(order + n * starts), axis=1, out=running[:, 1:])
        terms = running.take(below + (n + 1) * starts) + running.take(through + (n + 1) * starts)
        terms -= np.sum(terms, axis=1, where=measured, keepdims=True) / counts
        return terms * measured / (-2 * counts * self.scores.spreads[self.features[rows], None])

    @cached_property
    def _ties(self) -> tuple[np.ndarray, ...]:
        return tie_bounds(self.scores.quantiles[self.features])


def common_features(scores: Scores) -> np.ndarray:
    """Those that are columns."""
    return np.flatnonzero(scores.floors <= max(HIGHEST_FLOOR, scores.floors.min()))


def with_modules(
    scores: Scores, features: np.ndarray, links: np.ndarray, groups: np.ndarray, dtype: type
) -> Columns:
    """Each node of the tree is a module. Of many features, the tree holds those with the largest `links`."""
    values = standardised(scores.values[features].astype(dtype), groups)
    leaves = np.sort(np.argsort(-links, kind="stable")[:MOST_IN_TREE])
    sums, owned = list(values[leaves]), [np.array([leaf]) for leaf in leaves]
    if len(leaves) > 1:
        for i, j in average_linkage(1 - np.abs(values[leaves] @ values[leaves].T / len(groups))):
            sums.append(sums[i] + sums[j] if sums[i] @ sums[j] >= 0 else sums[i] - sums[j])
            owned.append(np.concatenate([owned[i], owned[j]]))
        values = np.vstack([values, standardised(np.array(sums[len(leaves) :]), groups)])
    return Columns(scores, features, values, owned[len(leaves) :])


def with_sets(scores: Scores, sets: list[np.ndarray], groups: np.ndarray) -> Columns:
    """Every feature, then each set."""
    values = standardised(scores.values, groups)
    if sets:
        values = np.vstack(
            [values, standardised(np.array([joint_score(values[rows]) for rows in sets]), groups)]
        )
    return Columns(scores, np.arange(len(scores.values)), values, sets)


def joint_score(rows: np.ndarray) -> np.ndarray:
    """Their sum, each with the sign of its loading on their first principal axis."""
    axis = rows[0]
    for _ in range(20 if len(rows) > 1 else 0):
        axis = rows @ axis @ rows
        axis /= np.linalg.norm(axis) or 1
    return np.sign(rows @ axis) @ rows


def distinct_modules(scores: Scores, groups: np.ndarray) -> list[np.ndarray]:
    """The tree's largest modules that are close and small enough, each led by its most typical feature."""
    features = common_features(scores)
    columns = with_modules(scores, features, -scores.floors[features], groups, np.float64)
    least, found, taken = max(CLOSENESS, 2.5 / np.sqrt(len(groups))), [], set[int]()
    for row in sorted(range(len(features), len(columns.values)), key=lambda row: -len(columns.members(row))):
        own = columns.members(row)
        if len(own) <= LARGEST_SET and own[0] not in taken:
            closeness = (
                np.abs(columns.values[own] @ columns.values[own].T).sum(axis=1) / len(groups) - 1
            ) / (len(own) - 1)
            if closeness.min() >= least:
                taken.update(own)
                found.append(features[own[np.argsort(-closeness.round(9), kind="stable")]])
    return found


def average_linkage(distances: np.ndarray) -> list[tuple[int, int]]:
    """The merges of nodes, by chains of nearest neighbours. Each makes the node with the next number.

    (Importing SciPy's would take longer than a whole small analysis.)
    """
    count = len(distances)
    distances = distances.round(10)  # so that equal correlations tie, whatever their rounding errors
    np.fill_diagonal(distances, np.inf)
    nodes, sizes = list(range(count)), [1] * count
    merges: list[tuple[int, int]] = []
    chain = [0]  # a merged node takes the lower of its two rows, so row 0 always holds one
    while len(merges) < count - 1:
        row = distances[chain[-1]]
        nearest = int(row.argmin())
        if len(chain) == 1 or row[chain[-2]] > row[nearest]:
            chain.append(nearest)
            continue
        a, b = sorted((chain.pop(), chain.pop()))
        merged = (sizes[a] * distances[a] + sizes[b] * distances[b]) / (sizes[a] + sizes[b])
        distances[a] = distances[:, a] = merged
        distances[b] = distances[:, b] = np.inf
        merges.append((nodes[a], nodes[b]))
        nodes[a], sizes[a] = count + len(merges) - 1, sizes[a] + sizes[b]
        chain = chain or [0]
    return merges
