"""A statistic for every labelling: in single precision where that cannot change its p-value."""

from collections.abc import Callable

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.permutation.design import Labellings

Precision = type[np.floating]
Statistic = Callable[[np.ndarray], np.ndarray]  # labellings in rows → statistics in rows

BAND = 1e-3  # in standard deviations of the null; single precision errs about a hundred times less
SMALL_JOB = 10**7  # cells × labellings, below which a second pass costs more than it saves


def evaluate(prepare: Callable[[Precision], Statistic], labellings: Labellings, label: str) -> np.ndarray:
    """The statistics of all labellings, the observed one first.

    `prepare` builds the statistic in a given precision. Every labelling that single precision puts close
    to the observed value is computed again in double precision, so ties and near-ties are decided there.
    """
    total, n = len(labellings), len(labellings.observed)
    batch = max(512 // (len(labellings.cells) - 1), 1)

    def everything(statistic: Statistic) -> np.ndarray:
        batches = run(lambda s: statistic(labellings.batch(s)), spans(total, batch), label)
        return np.concatenate(list(batches), dtype=float)

    if total * n * n < SMALL_JOB or total == 1:
        return everything(prepare(np.float64))
    values = everything(prepare(np.float32))
    close = undecided(values)
    exact = prepare(np.float64)
    if len(close) < total / 8:
        chosen = ([labellings.batch(slice(i, i + 1)) for i in close[s]] for s in spans(len(close), batch))
        if settle(values, close, np.concatenate([exact(np.concatenate(rows)) for rows in chosen])):
            return values
    return everything(exact)


def undecided(values: np.ndarray) -> np.ndarray:
    """The rows in which some statistic is too close to the observed one for single precision to order."""
    size = np.abs(values.reshape(len(values), -1))
    return np.flatnonzero(~(np.abs(size - size[0]) > _band(values)).all(axis=1))


def settle(values: np.ndarray, rows: np.ndarray, exact: np.ndarray) -> bool:
    """Put in the exact values of some rows. False if they show that the other rows cannot be trusted."""
    trusted = bool((np.abs(values[rows] - exact) <= _band(values) / 4).all())
    values[rows] = exact
    return trusted


def _band(values: np.ndarray) -> np.ndarray:
    return BAND * values.std(axis=0) + 1e-5 * np.abs(values[0])
