"""Samples as points in a space, whether they are given by features or by distances."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kerdaa_cli.stats.geometry.centring import double_centre
from kerdaa_cli.stats.geometry.metrics import bray_curtis, inner_products, jaccard, pairwise
from kerdaa_cli.stats.geometry.triangle import Tile, Triangle

ROUNDING = 1e-14  # of a sum of squares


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
            return inner_products(self.values - self.values.mean(axis=0)).whole()
        return double_centre(self.values.copy() if self.form == "gram" else -0.5 * self.values**2)

    def squared_distances(self) -> np.ndarray:
        """A new matrix. After a map of non-Euclidean distances, some entries can be negative."""
        return self.squared_triangle().whole()

    def squared_triangle(self) -> Triangle:
        """The same in new tiles."""
        if self.form == "distances":
            return Triangle.of(self.values).mapped(lambda tile: tile.values**2)
        if self.form == "gram":
            return _gram_to_squared(Triangle.of(self.values).mapped(lambda tile: tile.values.copy()))
        # A typical value as the origin: an outlier would drag the mean away and cost the others their
        # precision, and whole numbers stay whole, so their ties stay exact.
        few = np.sort(self.values[:: max(len(self) // 5, 1)], axis=0)
        return _gram_to_squared(inner_products(self.values - few[len(few) // 2]))

    def exact_distances(self) -> np.ndarray:
        """Distances summed feature by feature, for methods that rank them and so need exact ties."""
        if self.has_features:
            return pairwise(self.values, "euclidean").whole()
        return self.values if self.form == "distances" else np.sqrt(self.squared_distances().clip(0))


def measured(values: np.ndarray, metric: str, name: str) -> Points:
    """The points of a feature table under a metric, or of a `precomputed` distance matrix."""
    if metric == "euclidean":
        return Points(values, "features", name)
    if metric != "precomputed":
        values = {"bray-curtis": bray_curtis, "jaccard": jaccard}[metric](values)
    return Points(values, "distances", name)


def _gram_to_squared(gram: Triangle) -> Triangle:
    """In place."""
    norms = gram.diagonal()

    def convert(tile: Tile) -> None:
        values, both = tile.values, tile.both(norms)
        values *= -2
        values += both
        # Identical samples must be at distance 0, not at the rounding error of their norms.
        if not tile.mirrored or values.min() <= ROUNDING * (
            norms[tile.rows].max() + norms[tile.columns].max()
        ):
            both *= ROUNDING
            values[np.abs(values) <= both] = 0

    gram.each(convert)
    return gram
