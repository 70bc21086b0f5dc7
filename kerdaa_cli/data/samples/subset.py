"""A study of some of another's samples, or of the same ones prepared in another way."""

from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.data.load import assemble
from kerdaa_cli.data.samples.filters import Samples
from kerdaa_cli.data.study import Dropped, Study


def select(study: Study, rows: np.ndarray) -> Study:
    """The study of some of its samples, made afresh from the inputs, as `--levels` would make it."""
    origin = study.origin
    assert origin is not None
    ids, places = origin.gathered.ids, {name: row for row, name in enumerate(origin.gathered.ids)}
    everyone = np.array([places[name] for name in study.ids])
    left_out = [Dropped(ids[row], "not in this comparison") for row in np.delete(everyone, rows)]
    return assemble(origin, Samples(ids, everyone[rows], [*study.dropped, *left_out]))


def prepared_otherwise(study: Study, side: str, **recipe: Any) -> Study:
    """The study as it would be with other options for the preparation of X or Y."""
    assert study.origin is not None
    gathered = study.origin.gathered
    asked = {**gathered.asked, side: replace(gathered.asked[side], **recipe)}
    origin = replace(study.origin, gathered=replace(gathered, asked=asked))
    return select(replace(study, origin=origin), np.arange(len(study.ids)))
