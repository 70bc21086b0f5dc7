"""Which features go together, so that a change can fall on a pathway or a guild."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.simulation.real.specimen import Specimen
from kerdaa_cli.stats.geometry.ranks import mid_ranks

OTHER = {"x": "y", "y": "x"}
WELL_LINKED = 0.1  # the share of a table's features that can lead a module which loses its link
FEWEST_WELL_LINKED = 3


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each column's ranks as normal quantiles, with mean 0 and variance 1, or 0 where it is constant."""
    from scipy.special import ndtri

    scores = ndtri((mid_ranks(np.ascontiguousarray(values.T)).T + 1) / (len(values) + 1))
    return (scores - scores.mean(axis=0)) / scores.std(axis=0).clip(1e-9)


def comparable(values: np.ndarray, closed: bool) -> np.ndarray:
    """Shares of each sample's total in a composition, and otherwise the values."""
    return values / values.sum(axis=1, keepdims=True).clip(1e-300) if closed else values


@dataclass(frozen=True, eq=False)
class Relations:
    """By side: the features' normal scores, and their order from the best linked to the other table."""

    scores: Mapping[str, np.ndarray]
    best_linked: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, specimen: Specimen, tables: Mapping[str, np.ndarray]) -> "Relations":
        """Among these samples. A link is the sum of a feature's squared correlations with the other table."""
        scores = {
            side: normal_scores(comparable(values, specimen.tables[side].closed))
            for side, values in tables.items()
        }
        best_linked = {}
        for side, own in scores.items():
            other = scores[OTHER[side]]
            links = np.sum(own * np.linalg.multi_dot([other, other.T, own]), axis=0)
            best_linked[side] = np.argsort(-links, kind="stable")
        return cls(scores, best_linked)

    def correlations(self, side: str, feature: int) -> np.ndarray:
        """Those of one feature with each feature of its table."""
        scores = self.scores[side]
        return scores[:, feature] @ scores / len(scores)

    def linked_module(self, rng: np.random.Generator, side: str, size: int) -> np.ndarray:
        """A well-linked feature, at random, and those that follow it most closely, in either direction."""
        order = self.best_linked[side]
        leader = rng.choice(order[: max(FEWEST_WELL_LINKED, int(WELL_LINKED * len(order)))])
        return np.argsort(-np.abs(self.correlations(side, leader)), kind="stable")[:size]

    def rising_module(self, side: str, leader: int, size: int) -> np.ndarray:
        """A feature, and those that rise with it most."""
        return np.argsort(-self.correlations(side, leader), kind="stable")[:size]
