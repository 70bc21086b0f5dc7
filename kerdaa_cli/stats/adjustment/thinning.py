"""Evening out how much was measured in each group: the reads of a sample, or the samples of a subject.

Shares from fewer reads are noisier and have more zeros, whatever the transform, and subjects with fewer
samples cannot stand in for those with more. A test reports either as a difference between the groups. Only
discarding the surplus removes it.
"""

from collections.abc import Iterator

import numpy as np

from kerdaa_cli.stats.geometry.ranks import mid_ranks
from kerdaa_cli.stats.permutation.design import Design, constant_within, firsts, members, numbered

LEAST_RATIO = 1.1
LEVEL = 0.05


def evened(
    amounts: np.ndarray, groups: np.ndarray, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """If the groups' amounts differ within blocks, cut each quantile to the lowest group's in its block."""
    shared = list(_shared_blocks(groups, blocks))
    if not shared or not _differ(amounts, groups, [np.concatenate(block) for block in shared]):
        return amounts
    targets = amounts.astype(float)
    for block in shared:
        for own in block:
            order = own[np.lexsort((rng.random(len(own)), amounts[own]))]
            places = (np.arange(len(own)) + 0.5) / len(own)
            quantiles = [np.quantile(amounts[other], places, method="hazen") for other in block]
            targets[order] = np.min([amounts[order], *quantiles], axis=0)
    return targets


def _shared_blocks(groups: np.ndarray, blocks: np.ndarray) -> Iterator[list[np.ndarray]]:
    """The rows of each group, for each block that has several groups."""
    for rows in members(blocks):
        present = np.unique(groups[rows])
        if len(present) > 1:
            yield [rows[groups[rows] == group] for group in present]


def _differ(amounts: np.ndarray, groups: np.ndarray, blocks: list[np.ndarray]) -> bool:
    """Whether the groups, relative to their blocks, are apart and differ by a Kruskal–Wallis test."""
    logs = np.log(amounts)
    relative = np.concatenate([logs[rows] - logs[rows].mean() for rows in blocks]).round(12)
    owned = members(numbered(groups[np.concatenate(blocks)].tolist()))
    if np.ptp([relative[own].mean() for own in owned]) <= np.log(LEAST_RATIO):
        return False
    from scipy.special import chdtrc

    by_block = np.split(
        mid_ranks(relative[None])[0], np.cumsum([len(rows) for rows in blocks[:-1]], dtype=int)
    )
    ranks = np.concatenate([own - own.mean() for own in by_block])
    variance = ranks @ ranks / (len(ranks) - len(blocks))
    h = sum(len(own) * ranks[own].mean() ** 2 for own in owned) / variance
    return bool(chdtrc(len(owned) - 1, h) < LEVEL)


def thinned(counts: np.ndarray, kept: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Counts with reads dropped at random, so that about the share `kept` of each sample's are left."""
    rows, columns = np.nonzero(counts > 0)
    result = counts.copy()
    result[rows, columns] = rng.binomial(counts[rows, columns].astype(np.int64), kept[rows])
    emptied = ~(result > 0).any(axis=1)
    result[emptied] = counts[emptied]
    return result


def even_visits(groups: np.ndarray, design: Design) -> np.ndarray:
    """Which samples to keep, so that blocks that can swap labels have equally many, where they do not."""
    subjects, rng = design.subject_codes, np.random.default_rng([design.seed, 3])
    blocks = design.blocks(groups)
    first, visits = firsts(blocks), np.bincount(blocks)
    fixed = constant_within(groups, subjects)[subjects[first]]
    # A subject that changes group is relabelled within itself, and the others among their like.
    for own, swapped in ((fixed, design.spread(blocks)), (~fixed, subjects[first])):
        if own.any():
            visits[own] = evened(
                visits[own], groups[first][own], numbered(swapped[own].tolist()), rng
            ).round()
    kept = np.zeros(design.size, dtype=bool)
    for rows, count in zip(members(blocks), visits, strict=True):
        kept[rng.permutation(rows)[:count]] = True
    return kept
