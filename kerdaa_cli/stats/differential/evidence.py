"""The evidence of many followed correlations: their likelihood ratios exp(χ²/2), averaged with prior weights.

That finds more than the largest |z| does, because several moderate changes add up.
"""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.differential.influence import Influence
from kerdaa_cli.stats.permutation.contrasts import Contrasts

CACHED_CELLS = 1 << 17
LARGEST_EXPONENT = 70  # whose sums single precision holds


def log_ratios(contrasts: Contrasts, z: np.ndarray) -> list[np.ndarray]:
    """For each term, from z-scores at [contrast, ...], which it overwrites. Their null mean is 0."""
    found = contrasts.squares(z)
    for squares, rows in zip(found, contrasts.rows, strict=True):
        squares -= rows.stop - rows.start
        squares *= 0.5
    return found


@dataclass(frozen=True, eq=False)
class Family:
    """Correlations, with the prior share of the whole test that each one has."""

    influence: Influence
    priors: np.ndarray

    def scores(self, contrasts: Contrasts, labels: np.ndarray) -> np.ndarray:
        """Each one's log of prior times likelihood ratio, at [term, b, row], for the observed split."""
        return np.array(log_ratios(contrasts, self.influence.observed(contrasts, labels))) + np.log(
            self.priors
        )

    def evidence(self, contrasts: Contrasts, labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """At [b, term]: the log of the summed ratios, and the largest. No weights: the observed split's."""
        if weights is None:
            scores = self.scores(contrasts, labels)
            return np.stack([np.logaddexp.reduce(scores, axis=2).T, scores.max(axis=2).T], axis=2)
        shape = len(contrasts.terms), len(labels)
        totals, largest = np.full(shape, 1e-300), np.full(shape, -np.inf)
        logs = np.log(self.priors).astype(np.float32)
        for rows in spans(len(logs), max(CACHED_CELLS // (weights.size // weights.shape[2]), 64)):
            ones = np.ones(rows.stop - rows.start, np.float32)
            for term, scores in enumerate(contrasts.squares(self.influence.relabelled(weights, rows))):
                scores *= 0.5
                scores += logs[rows] - len(contrasts.terms[term]) / 2
                top = scores.max(axis=1)
                if top.max() > LARGEST_EXPONENT:
                    np.minimum(scores, LARGEST_EXPONENT, out=scores)
                np.maximum(largest[term], top, out=largest[term])
                totals[term] += np.exp(scores, out=scores) @ ones
        return np.stack([np.maximum(np.log(totals), largest).T, largest.T], axis=2)
