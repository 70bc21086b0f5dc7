"""What a question compares: the study's factors and its gradient, and the cells that they make."""

import numpy as np

from kerdaa_cli.data.study import Along, Study
from kerdaa_cli.plan.catalogue import Question
from kerdaa_cli.stats.permutation.design import members
from kerdaa_cli.stats.permutation.terms import Variable

FEWEST_BINS, MOST_BINS = 3, 5
SAMPLES_A_BIN = 40  # more bins follow the gradient more closely, and each costs three degrees of freedom
FEWEST_FOR_ASSOCIATION = 5  # subjects, or else samples, in a group


def variables_of(study: Study, question: Question) -> tuple[Variable, ...]:
    """An association belongs to a set of samples, so comparing associations takes a gradient in bins."""
    if question is Question.ASSOCIATION:
        return ()
    found = [Variable(f.name, f.codes, levels=f.levels) for f in study.groups if len(f.levels) > 1]
    if along := study.along:
        whole = Variable(along.name, along.values, gradient=True, levels=along.levels)
        found.append(binned(along) if question is Question.CHANGE and not along.levels else whole)
    return tuple(found)


def binned(along: Along) -> Variable:
    """Bins of about equal size, each at its mean value. Equal values stay together."""
    values, codes, counts = np.unique(along.values, return_inverse=True, return_counts=True)
    if len(values) > MOST_BINS or counts.min() < FEWEST_FOR_ASSOCIATION:
        count = np.clip(len(codes) // SAMPLES_A_BIN, FEWEST_BINS, MOST_BINS)
        middles = (counts.cumsum() - counts / 2) / len(codes)
        codes = np.unique((middles * count).astype(int), return_inverse=True)[1][codes]
    owned = [along.values[rows] for rows in members(codes)]
    names = (" to ".join(f"{end:.6g}" for end in np.unique([own.min(), own.max()])) for own in owned)
    return Variable(along.name, np.array([own.mean() for own in owned])[codes], True, tuple(names))


def cell_names(variables: tuple[Variable, ...], cells: np.ndarray) -> tuple[str, ...]:
    """A cell holds a level of each variable."""
    return tuple(
        " / ".join(v.levels[code] for v, code in zip(variables, cell, strict=True)) for cell in cells
    )
