"""What changed: the columns and pairs whose evidence passes the largest that the relabellings give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kerdaa_cli.stats.differential.calibrated import Calibrated, reaching
from kerdaa_cli.stats.differential.modules import Columns
from kerdaa_cli.stats.permutation.design import Design, firsts, members

TAKES_PART = 0.4  # the least change of a module's member, as a share of its leader's


class Part(NamedTuple):
    """One side of a change: some features with their joint score, or else the whole table's prediction."""

    columns: np.ndarray  # of the table, the one that changed most first
    scores: np.ndarray  # for each sample, with NaN where none of the features was measured


class Change(NamedTuple):
    x: Part
    y: Part
    statistic: float
    p_familywise: float


def changes(test: Calibrated, term: int) -> Iterator[Change]:
    """The clearest first. Nested modules overlap, so only the clearest of each branch is kept."""
    contrasts, (x, y) = test.contrasts, test.sides
    observed, rows = contrasts.labellings.observed[None], contrasts.rows[term]
    families = x.links, y.links, test.pair_family
    scores = np.concatenate([family.scores(contrasts, observed)[term, 0] for family in families])
    z = np.hstack([family.influence.observed(contrasts, observed)[rows, 0] for family in families])
    p_values = reaching(test.largest[:, term], scores)
    none_x, none_y = (np.full(len(side.predicted), -1) for side in (y, x))
    i = np.concatenate([np.arange(len(none_y)), none_x, test.screened.i])
    j = np.concatenate([none_y, np.arange(len(none_x)), test.screened.j])
    named: list[tuple[set[int], set[int]]] = []
    for place in np.argsort(-scores, kind="stable"):
        a, b = (
            set(s.columns.members(row).tolist()) if row >= 0 else set()
            for s, row in ((x, i[place]), (y, j[place]))
        )
        if any(_repeats(a, u) and _repeats(b, v) for u, v in named):
            continue
        named.append((a, b))
        first = x.columns.values[i[place]] if a else y.predicted[j[place]]
        second = y.columns.values[j[place]] if b else x.predicted[i[place]]
        weights = contrasts.observed_weights[rows]
        left, right = _part(x.columns, a, first, second, weights), _part(y.columns, b, second, first, weights)
        turn = np.sign(np.nansum(left.scores * first) * np.nansum(right.scores * second)) or 1
        if not a:  # a prediction turns round with its column
            left, turn = left._replace(scores=left.scores * turn), 1
        elif not b:
            right, turn = right._replace(scores=right.scores * turn), 1
        statistic = z[0, place] * turn if len(z) == 1 else np.linalg.norm(z[:, place])
        yield Change(left, right, float(statistic), float(p_values[place]))


def _repeats(features: set[int], named: set[int]) -> bool:
    """No features stand for the whole table."""
    return bool(features & named) or not (features or named)


def _part(columns: Columns, rows: set[int], own: np.ndarray, other: np.ndarray, weights: np.ndarray) -> Part:
    """The members that take part in the change, and their score, which rises with the leading one.

    A module can hold a neighbour whose own link stayed as it was.
    """
    if not rows:
        return Part(np.empty(0, dtype=int), own.astype(float))
    order = np.array(sorted(rows))
    signs = np.copysign(1, columns.values[order] @ own)
    shares = signs * ((columns.values[order] * other) @ weights.T @ (weights @ (own * other)))
    ranked = np.argsort(-shares, kind="stable")[
        : max(np.count_nonzero(shares >= TAKES_PART * shares.max()), 1)
    ]
    features = columns.features[order[ranked]]
    scores = signs[ranked] * signs[ranked[0]] @ columns.values[order[ranked]]
    unmeasured = np.isnan(columns.scores.quantiles[features]).all(axis=0)
    return Part(columns.scores.columns[features], np.where(unmeasured, np.nan, scores / scores.std()))


def correlations(
    a: np.ndarray, b: np.ndarray, groups: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    """At [row, group], among the samples that have both: r, and the standard error of its atanh."""
    found = []
    for own in members(groups):
        own = own[np.argsort(design.subject_codes[own], kind="stable")]
        both = ~np.isnan(a[:, own] + b[:, own])
        count = both.sum(axis=1, keepdims=True).clip(4)
        u, v = (np.where(both, values[:, own], 0) for values in (a, b))
        u, v = (both * (values - values.sum(axis=1, keepdims=True) / count) for values in (u, v))
        u, v = (values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-9) for values in (u, v))
        r = np.vecdot(u, v)
        psi = u * v - r[:, None] / 2 * (u * u + v * v)
        totals = np.add.reduceat(psi, firsts(design.subject_codes[own]), axis=1)
        repeats = (np.vecdot(totals, totals) / (np.vecdot(psi, psi) + 1e-30)).clip(1)  # what subjects cost
        found.append((r.clip(-1, 1), np.sqrt(repeats / (count[:, 0] - 3))))
    r, errors = np.transpose(found, (1, 2, 0))
    return r, errors
