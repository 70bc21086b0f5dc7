"""The terms of a comparison as contrasts of its cells' means, for any labelling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.permutation.design import Design, Labellings, firsts, members

SAMPLED = 64  # labellings, for the design's effect on a variance

# Labellings in rows, and whether they split the samples as the observed one does → statistics in rows.
Statistic = Callable[[np.ndarray, bool], np.ndarray]


@dataclass(frozen=True, eq=False)
class Contrasts:
    """`terms` has a matrix for each term: a row for each degree of freedom, and a column for each cell.

    The observed split is special. Whatever was centred or ranked within its cells lost freedom there, and
    lost none in cells that mix them. So every statistic has one form for that split and one for the others.
    """

    terms: Sequence[np.ndarray]
    labellings: Labellings
    design: Design

    @cached_property
    def rows(self) -> list[slice]:
        """Each term's place among the contrasts of all terms."""
        ends = np.cumsum([len(term) for term in self.terms]).tolist()
        return [slice(end - len(term), end) for term, end in zip(self.terms, ends, strict=True)]

    def sizes(self, labels: np.ndarray) -> np.ndarray:
        """At [b, cell]. Subjects with unequal numbers of samples can leave a cell nearly empty."""
        counts = [np.count_nonzero(labels == cell, axis=1) for cell in range(len(self.labellings.cells))]
        return np.column_stack(counts).clip(1e-3)

    def whitened(self, variances: np.ndarray) -> np.ndarray:
        """At [b, contrast, cell]: those that turn means with these variances into independent z-scores."""
        found = []
        for term in self.terms:
            if len(term) == 1:
                found.append(term / np.sqrt(variances @ term[0] ** 2)[:, None, None])
            else:
                root = np.linalg.cholesky((term * variances[:, None]) @ term.T)
                found.append(np.linalg.solve(root, np.broadcast_to(term, (len(root), *term.shape))))
        return np.concatenate(found, axis=1)

    def weights(self, labels: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """At [contrast, b, sample]. Their product with independent values of variance 1 is a z-score."""
        sizes = self.sizes(labels)
        each = (self.whitened(1 / sizes) / sizes[:, None]).astype(dtype).swapaxes(0, 1)
        places = labels + sizes.shape[1] * np.arange(len(labels))[:, None]
        return np.ascontiguousarray(each).reshape(len(each), -1).take(places, axis=1)

    @cached_property
    def observed_weights(self) -> np.ndarray:
        return self.weights(self.labellings.observed[None], float)[:, 0]

    def of_own_cells(self, labels: np.ndarray, values: np.ndarray, lost: int = 0) -> np.ndarray:
        """The z-scores at [contrast, b, column] of values of the observed cells, under any names for those.

        Each cell lost one subject's freedom to its centring, and these values cost `lost` samples more.
        """
        observed = self.labellings.observed
        names, sizes = labels[:, firsts(observed)], np.bincount(observed)
        variances, left = np.empty(names.shape), sizes - sizes / self._units - lost
        np.put_along_axis(variances, names, self.labellings.surplus / left, axis=1)
        return np.take_along_axis(self.whitened(variances), names[:, None], axis=2).swapaxes(0, 1) @ values

    def squares(self, z: np.ndarray) -> list[np.ndarray]:
        """Each term's χ², from z-scores at [contrast, ...]. It overwrites them."""
        np.square(z, out=z)
        return [z[rows.start] if rows.stop - rows.start == 1 else z[rows].sum(axis=0) for rows in self.rows]

    def within_strata(self, values: np.ndarray) -> np.ndarray:
        """Rows of values less their strata's means, in place. Every labelling has the same share of those."""
        for own in self._strata:
            values[..., own] -= values[..., own].mean(axis=-1, keepdims=True)
        return values

    def design_scales(self, values: np.ndarray) -> np.ndarray | None:
        """At [contrast, row]: what gives a row's z-score under the design the variance that it has without.

        No p-value needs that to be valid. It lets each column count for what it shows.
        """
        if not self.design.restricted:
            return None
        alone, *shared = self._second_moments(values)
        variances = np.transpose(self._covariances) @ np.array(shared)
        return np.sqrt(alone / np.maximum(variances, 0.05 * alone + 1e-30))

    def each(self, statistic: Statistic, label: str) -> np.ndarray:
        """The statistics of all labellings, the observed one first."""

        def batch(span: slice) -> np.ndarray:
            labels = self.labellings.batch(span)
            values, own = statistic(labels, False).astype(float), self.labellings.same_split(labels)
            if own.any():
                values[own] = statistic(labels[own], True)
            return values

        length = max(512 // self.rows[-1].stop, 8)
        return np.concatenate(list(run(batch, spans(len(self.labellings), length), label)))

    @cached_property
    def _units(self) -> np.ndarray:
        return self.design.units(self.labellings.observed)

    @cached_property
    def _strata(self) -> list[np.ndarray]:
        owned = members(self.design.stratum_codes)
        return [owned[stratum] for stratum in self.design.centred_strata]

    @cached_property
    def _nested(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The blocks that move as one, then the subjects or matched sets: an order, and where each starts."""
        blocks, related = self.design.blocks(self.labellings.observed), self.design.related
        return [
            (np.argsort(c, kind="stable"), np.cumsum(np.r_[0, np.bincount(c)[:-1]]))
            for c in (blocks, related)
        ]

    def _second_moments(self, values: np.ndarray) -> list[np.ndarray]:
        """Each row's sum of squares, and of products within blocks and between related blocks."""
        sums = (np.add.reduceat(values[..., order], starts, axis=-1) for order, starts in self._nested)
        blocks, related = (np.vecdot(total, total) for total in sums)
        return [np.vecdot(values, values) / values.shape[-1], blocks, related - blocks]

    @cached_property
    def _covariances(self) -> list[np.ndarray]:
        """The mean product of two samples' weights, within blocks and between related blocks, by contrast."""
        labels = self.labellings.rows(0, min(SAMPLED, len(self.labellings)))
        found = self._second_moments(self.within_strata(self.weights(labels, float)))[1:]
        pairs = self._second_moments(np.ones(labels.shape[1]))[1:]
        return [products.mean(axis=1) / max(count, 1) for products, count in zip(found, pairs, strict=True)]
