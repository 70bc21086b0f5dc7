"""Samples as points in a space, whether they are given by features or by distances."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.geometry.centring import double_centre, row_tiles


@dataclass(frozen=True, eq=False)
class Points:
    """`values` has a row for each sample. `name` is for messages."""

    values: np.ndarray
    form: Literal["features", "distances", "gram"] = "features"
    name: str = "the table"

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_features(self) -> bool:
        return self.form == "features"

    def take(self, rows: np.ndarray) -> "Points":
        return replace(self, values=self.values[rows if self.has_features else np.ix_(rows, rows)])

    def mapped(self, linear: Callable[[np.ndarray], np.ndarray]) -> "Points":
        """Apply a linear map of the rows, such as centring or averaging, to the features or Gram matrix."""
        if self.has_features:
            return replace(self, values=linear(self.values))
        gram = self.values if self.form == "gram" else self.gram()
        return replace(self, values=linear(linear(gram).T), form="gram")

    def squared_norms(self) -> np.ndarray:
        """Each point's squared distance from the origin, which for distances is the centroid."""
        if self.has_features:
            return np.vecdot(self.values, self.values)
        return np.diagonal(self.values if self.form == "gram" else self.gram()).copy()

    def gram(self) -> np.ndarray:
        """Inner products about the centroid: Gower's −½·H·D²·H."""
        if self.has_features:
            return _inner_products(self.values - self.values.mean(axis=0))
        return double_centre(self.values.copy() if self.form == "gram" else -0.5 * self.values**2)

    def squared_distances(self) -> np.ndarray:
        """A new matrix. After a map of non-Euclidean distances, some entries can be negative."""
        if self.form == "distances":
            return self.values**2
        if self.form == "gram":
            return _gram_to_squared(self.values.copy())
        # A typical value as the origin: an outlier would drag the mean away and cost the others their
        # precision, and whole numbers stay whole, so their ties stay exact.
        few = np.sort(self.values[:: max(len(self) // 5, 1)], axis=0)
        return _gram_to_squared(_inner_products(self.values - few[len(few) // 2]))

    def exact_distances(self) -> np.ndarray:
        """Distances summed feature by feature, for methods that rank them and so need exact ties."""
        if self.has_features:
            return pairwise(self.values, "euclidean")
        return self.values if self.form == "distances" else np.sqrt(self.squared_distances().clip(0))


def measured(values: np.ndarray, metric: str, name: str) -> Points:
    """The points of a feature table under a metric, or of a `precomputed` distance matrix."""
    if metric == "euclidean":
        return Points(values, "features", name)
    if metric == "bray-curtis":
        totals = values.sum(axis=1)
        values = pairwise(values, "cityblock")
        for rows in row_tiles(values):
            values[rows] /= totals[rows, None] + totals
    elif metric == "jaccard":
        shared = _inner_products((values != 0).astype(np.float32)).astype(float)
        present = shared.diagonal()
        values = 1 - shared / (present[:, None] + present - shared)
    return Points(values, "distances", name)


def pairwise(features: np.ndarray, metric: str) -> np.ndarray:
    """SciPy's distances, in tiles whose rows stay in the cache."""
    from scipy.spatial.distance import cdist

    features = np.ascontiguousarray(features)
    side = int(np.clip((1 << 16) // features.shape[1], 16, 128))
    return _symmetric(features, side, lambda a, b: cdist(a, b, metric))


def _inner_products(features: np.ndarray) -> np.ndarray:
    return _symmetric(features, 1024, lambda a, b: a @ b.T)


def _symmetric(
    features: np.ndarray, side: int, between: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    n = len(features)
    if n <= side:
        return between(features, features)
    matrix = np.empty((n, n), features.dtype)

    def fill(rows: slice) -> None:
        for columns in spans(n, side, rows.start):
            tile = between(features[rows], features[columns])
            matrix[rows, columns], matrix[columns, rows] = tile, tile.T

    list(run(fill, spans(n, side), "distances"))
    return matrix


def _gram_to_squared(gram: np.ndarray) -> np.ndarray:
    norms = gram.diagonal().copy()
    for rows in row_tiles(gram):
        tile, both = gram[rows], norms[rows, None] + norms
        tile *= -2
        tile += both
        # Identical samples must be at distance 0, not at the rounding error of their norms.
        both *= 1e-14
        tile[np.abs(tile) <= both] = 0
    return gram
