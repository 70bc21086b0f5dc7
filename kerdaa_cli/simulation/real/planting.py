"""The changes that can be made to one group's samples. Each works in place, and none at an effect of 0.

Those of the association deal a feature's values out in a new order, so every feature keeps its distribution.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.simulation.coupling import follow
from kerdaa_cli.simulation.real.relations import Relations, comparable, normal_scores
from kerdaa_cli.simulation.real.specimen import Specimen

COMMON = 0.7  # a new link is led by features that are present in a larger share of the samples
WIDEST_POWER = 2.5  # on the log scale. Beyond it, intensities would overflow.

Features = dict[str, np.ndarray]  # columns, by side


@dataclass(frozen=True, eq=False)
class Planting:
    """The tables of the group that changes, by side, and the study that they belong to."""

    rng: np.random.Generator
    tables: Mapping[str, np.ndarray]
    specimen: Specimen
    relations: Relations

    def lost_link(self, share: float, modules: Mapping[str, int]) -> Features:
        """Modules of these sizes, or else all of Y, lose their link in this share of the samples."""
        chosen = {
            side: self.relations.linked_module(self.rng, side, size) for side, size in modules.items() if size
        }
        chosen = chosen or {"y": np.arange(self.tables["y"].shape[1])}
        for side, columns in chosen.items():
            unlink(self.rng, self.tables[side], columns, share)
        return chosen

    def new_link(self, correlation: float, modules: Mapping[str, int]) -> Features:
        """A module of Y comes to follow a module of X, each of at least one feature."""
        chosen, scores = {}, {}
        for side, table in self.tables.items():
            prevalence = np.mean(table != 0, axis=0)
            leader = self.rng.choice(np.flatnonzero((prevalence > COMMON) | (prevalence == prevalence.max())))
            chosen[side] = self.relations.rising_module(side, leader, max(modules[side], 1))
            members = comparable(table, self.specimen.tables[side].closed)[:, chosen[side]]
            scores[side] = normal_scores(normal_scores(members).sum(axis=1, keepdims=True))[:, 0]
        target = follow(scores["x"], self.rng.standard_normal(len(scores["x"])), correlation)
        y, columns = self.tables["y"], chosen["y"]
        y[np.ix_(np.argsort(target), columns)] = y[np.ix_(np.argsort(scores["y"]), columns)]
        return chosen

    def shallower(self, lost: float) -> None:
        """X loses this share of its reads."""
        self._thin(1 - lost)

    def rarer(self, lost: float, share: float) -> None:
        """A share of X's features lose some of their abundance."""
        kept = np.ones(self.tables["x"].shape[1])
        kept[_some(self.rng, len(kept), share)] = 1 - lost
        self._thin(kept)

    def spread(self, deviation: float) -> None:
        """Each feature of Y varies more, or less, on the log scale. A signed table is on that scale."""
        y = self.tables["y"]
        powers = np.exp(np.clip(self.rng.normal(0, deviation, y.shape[1]), -WIDEST_POWER, WIDEST_POWER))
        y[:] = y * powers if self.specimen.tables["y"].raw.min() < 0 else y**powers

    def undetected(self, lowest: float, share: float) -> None:
        """In a share of Y's features, values up to the study's quantile `lowest` become its lowest value."""
        y = self.tables["y"]
        columns = _some(self.rng, y.shape[1], share)
        whole, values = self.specimen.tables["y"].raw[:, columns], y[:, columns]
        y[:, columns] = np.where(values <= np.quantile(whole, lowest, axis=0), whole.min(axis=0), values)

    def _thin(self, kept: float | np.ndarray) -> None:
        x, table = self.tables["x"], self.specimen.tables["x"]
        if table.counts:
            x[:] = self.rng.binomial(x.astype(int), kept)
        else:
            totals = x.sum(axis=1, keepdims=True) if table.closed else 1
            x[:] = comparable(x * kept, table.closed) * totals


def unlink(rng: np.random.Generator, table: np.ndarray, columns: np.ndarray, share: float) -> None:
    """A share of the samples swap their values of these features, which stay related among themselves."""
    rows = _some(rng, len(table), share)
    table[np.ix_(rows, columns)] = table[np.ix_(rng.permutation(rows), columns)]


def _some(rng: np.random.Generator, count: int, share: float) -> np.ndarray:
    return rng.permutation(count)[: max(round(share * count), 1)]
