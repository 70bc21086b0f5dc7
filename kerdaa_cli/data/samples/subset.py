"""A study of some of another's samples."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.preparation.transforms import prepare
from kerdaa_cli.data.samples import columns
from kerdaa_cli.data.study import Dropped, Factor, Study, Table


def select(study: Study, rows: np.ndarray) -> Study:
    """The study of some of its samples, with the tables filtered and transformed afresh."""
    rows = np.arange(len(study.ids))[rows]
    ids = tuple(study.ids[row] for row in rows)
    left_out = sorted(set(range(len(study.ids))) - set(rows.tolist()))

    def table(whole: Table) -> Table:
        assert whole.read is not None and whole.recipe is not None
        return prepare(whole.read.take(rows), ids, whole.recipe)

    def factor(whole: Factor) -> Factor:
        present, codes = np.unique(whole.codes[rows], return_inverse=True)
        return replace(whole, levels=tuple(whole.levels[code] for code in present), codes=codes)

    def recoded(indicators: np.ndarray) -> np.ndarray:
        return columns.indicators(indicators[rows] @ np.arange(1, indicators.shape[1] + 1))

    return replace(
        study,
        ids=ids,
        x=table(study.x),
        y=study.y and table(study.y),
        groups=tuple(map(factor, study.groups)),
        subject=study.subject and factor(study.subject),
        strata=study.strata and factor(study.strata),
        covariates=tuple(
            replace(
                covariate,
                columns=recoded(covariate.columns) if covariate.categorical else covariate.columns[rows],
            )
            for covariate in study.covariates
        ),
        dropped=(*study.dropped, *(Dropped(study.ids[row], "not in this comparison") for row in left_out)),
    )
