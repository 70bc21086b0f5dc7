"""Changes of correlation as contrasts of fixed values, so that a batch of labellings is one matrix product.

For columns a and b that are standardised in each group, and their correlation r in all samples, the mean of
ψ = ab − r(a² + b²)/2 in a group is that group's correlation less r. Its contrasts over the observed groups
are exactly those of their correlations, and over mixed groups they are so to first order.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.differential.modules import Columns
from kerdaa_cli.stats.differential.scores import standardised
from kerdaa_cli.stats.geometry.centring import one_hot, row_tiles
from kerdaa_cli.stats.permutation.contrasts import Contrasts

TILE_CELLS = 1 << 17
LIMIT = 0.99  # of a pooled correlation, beyond which a change would be judged by rounding


@dataclass(frozen=True, eq=False)
class Influence:
    """A row for each correlation that is followed."""

    mixed: np.ndarray  # at [row, sample], for labellings that mix the groups
    means: np.ndarray  # at [scale, cell, row], for the observed split: as they are, and on Fisher's scale
    pooled: np.ndarray
    scales: np.ndarray | None  # at [contrast, row], for the design
    excess: np.ndarray  # at [contrast, row]: the observed split's standard error over the others'

    def observed(self, contrasts: Contrasts, labels: np.ndarray) -> np.ndarray:
        """z-scores at [contrast, b, row], for labellings that split the samples as the observed one does.

        A small group's correlation falls from a strong one further than ψ lets it, and its Fisher transform
        strays further from a weak one. So a change counts as much as it does on the less favourable scale.
        """
        z, fisher = (
            contrasts.of_own_cells(labels, self.means[0]),
            contrasts.of_own_cells(labels, self.means[1], 2),
        )
        for term in contrasts.rows:
            np.copyto(z[term], fisher[term], where=np.sum(fisher[term] ** 2 - z[term] ** 2, axis=0) < 0)
        return self._scaled(z / self.excess[:, None], slice(None))

    def relabelled(self, weights: np.ndarray, rows: slice) -> np.ndarray:
        z = weights.reshape(-1, weights.shape[2]) @ self.mixed[rows].T
        return self._scaled(z.reshape(*weights.shape[:2], -1), rows)

    def take(self, rows: np.ndarray) -> "Influence":
        scales = None if self.scales is None else self.scales[:, rows]
        return Influence(
            self.mixed[rows], self.means[..., rows], self.pooled[rows], scales, self.excess[:, rows]
        )

    def _scaled(self, z: np.ndarray, rows: slice) -> np.ndarray:
        return z if self.scales is None else np.multiply(z, self.scales[:, None, rows], out=z)


def joined(parts: list[Influence]) -> Influence:
    scales = [part.scales for part in parts if part.scales is not None]
    return Influence(
        np.concatenate([part.mixed for part in parts]),
        np.concatenate([part.means for part in parts], axis=2),
        np.concatenate([part.pooled for part in parts]),
        np.hstack(scales) if scales else None,
        np.hstack([part.excess for part in parts]),
    )


def predictions(values: np.ndarray, kernel: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Of each row, from the kernel's table. Its zeros keep a subject from predicting itself."""
    tiles = spans(len(values), 512)
    return np.concatenate(
        list(run(lambda rows: standardised(values[rows].astype(kernel.dtype) @ kernel, groups), tiles))
    )


def of_links(columns: Columns, predicted: np.ndarray, kernel: np.ndarray, contrasts: Contrasts) -> Influence:
    """Each column's correlation with its prediction. A negative one is noise, and counts for nothing."""
    groups = contrasts.labellings.observed
    rows = np.concatenate([np.vecdot(kernel[tile], kernel[tile]) for tile in row_tiles(kernel)])
    typical = np.sqrt(np.bincount(groups, rows) / np.bincount(groups))[groups]
    noise = excess(lambda tile: kernel[tile], row_tiles(kernel), typical, contrasts)

    def tile(span: slice) -> Influence:
        a, b, own = columns.values[span], predicted[span], np.arange(span.start, span.stop)
        r = _pooled(a, b)
        single = own < len(columns.features)
        ranking = columns.through_ranks(own[single], (b - r * a)[single])
        return _influence(a, b, r, (r > 0) / np.sqrt(1 - r**2), (single, ranking), noise, contrasts)

    return joined(list(run(tile, spans(len(predicted), TILE_CELLS // len(groups)))))


def of_pairs(x: Columns, y: Columns, i: np.ndarray, j: np.ndarray, contrasts: Contrasts) -> Influence:
    """The correlations of rows i of x with rows j of y, on Fisher's scale."""

    def tile(span: slice) -> Influence:
        a, b = x.values[i[span]], y.values[j[span]]
        r = _pooled(a, b)
        # Fixed ranks understate the variance of Spearman's correlation where a link is strong and curved.
        single = (i[span] < len(x.features)) & (j[span] < len(y.features))
        u, v, s = a[single], b[single], r[single]
        ranking = x.through_ranks(i[span][single], v - s * u) + y.through_ranks(j[span][single], u - s * v)
        return _influence(
            a, b, r, 1 / (1 - r**2), (single, ranking), np.ones(contrasts.rows[-1].stop), contrasts
        )

    return joined(list(run(tile, spans(len(i), TILE_CELLS // x.values.shape[1]))))


def excess(
    terms: Callable[[slice], np.ndarray], tiles: list[slice], divisors: np.ndarray, contrasts: Contrasts
) -> np.ndarray:
    """For each contrast, how much noisier Σᵢ wᵢ Σⱼ Tᵢⱼ/dᵢ is than a sum of independent rows, for symmetric T.

    Tᵢⱼ and Tⱼᵢ add up where i and j share a group, and cancel where they do not. So the observed split is
    the noisier one if features are more related in one group, whose samples then predict each other.
    """
    w = contrasts.observed_weights / divisors.clip(1e-30)
    crossed, plain = np.zeros((2, len(w)))
    for rows in tiles:
        squares = np.square(terms(rows), dtype=float)
        crossed += np.vecdot(w[:, rows], w @ squares.T)
        plain += w[:, rows] ** 2 @ squares.sum(axis=1)
    return np.sqrt(1 + crossed.clip(0) / plain.clip(1e-300))


def _pooled(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (np.vecdot(a, b)[:, None] / a.shape[1]).clip(-LIMIT, LIMIT)


def _influence(
    a: np.ndarray,
    b: np.ndarray,
    r: np.ndarray,
    scale: np.ndarray,
    ranking: tuple[np.ndarray, np.ndarray],
    noise: np.ndarray,
    contrasts: Contrasts,
) -> Influence:
    psi = a * b
    psi -= r / 2 * (a * a + b * b)
    psi *= scale
    psi -= psi.mean(axis=1, keepdims=True)
    cells = one_hot(contrasts.labellings.observed)
    means = (cells / cells.sum(axis=0)).T @ contrasts.within_strata(psi).T
    own = (r + means.T / scale.clip(1e-9)).clip(-0.9999, 0.9999)
    fisher = ((np.arctanh(own) - np.arctanh(r)) * (1 - r**2) * scale).T
    rows, terms = ranking
    psi[rows] += contrasts.within_strata(terms * scale[rows])
    scales = contrasts.design_scales(psi)
    return Influence(
        psi.astype(np.float32),
        np.array([means, fisher]),
        r[:, 0],
        None if scales is None else scales.astype(np.float32),
        np.repeat(noise[:, None], len(psi), axis=1),
    )
