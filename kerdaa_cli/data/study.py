"""A study: the tables and sample columns, joined, in one sample order, ready for a test."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from kerdaa_cli.data.load import Origin


@dataclass(frozen=True)
class Source:
    """Where a table came from, and how it was read."""

    name: str  # for messages: the path as given, or "x", "y" or "metadata"
    path: str | None = None
    sha256: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # container, layout, orientation, ID column


@dataclass(frozen=True)
class Dropped:
    """A sample or a feature that was left out, and why."""

    id: str
    reason: str


class Holds(Enum):
    """What a table is known to hold, whatever its values look like."""

    SHARES = "reads or shares of a whole"
    AMOUNTS = "intensities or concentrations"


@dataclass(frozen=True, eq=False)
class Measured:
    """A table as read, with NaN for a missing cell. One without features is a distance matrix.

    The values are float64, or int32 in a large table of counts.
    """

    source: Source
    values: np.ndarray
    features: tuple[str, ...]
    feature_ids: tuple[str, ...]
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()
    holds: Holds | None = None
    rank: str | None = None
    below: np.ndarray | None = None  # the cells that say that they are below detection, and hold 0
    lineages: tuple[str, ...] | None = None  # of the features, where their IDs are not
    annotations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a cell for each feature
    kept: frozenset[str] = frozenset()  # the features that no rule may leave out
    labelled: bool = True  # or else an array, which the user made and no rule screens
    wider: np.ndarray | None = None  # the values of more samples than these, if there are any

    @cached_property
    def absent(self) -> np.ndarray | None:
        """The missing cells, if there are any."""
        return np.isnan(self.values) if self.values.size and np.isnan(self.values.min()) else None

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value, or NaN if there is none."""
        return float(np.fmin.reduce(self.values, axis=None)), float(np.fmax.reduce(self.values, axis=None))

    def take(self, rows: np.ndarray) -> "Measured":
        """The table of some samples."""
        if np.array_equal(rows, np.arange(len(self.values))):
            return self
        values = self.values[rows] if self.features else self.values[np.ix_(rows, rows)]
        below = None if self.below is None else self.below[rows]
        return replace(
            self, values=values, below=below, wider=self.values if self.wider is None else self.wider
        )

    def keep(self, wanted: np.ndarray, reason: str) -> "Measured":
        """The table of some features, with the others recorded as dropped."""
        if wanted.all():
            return self
        return replace(
            self,
            values=self.values.compress(wanted, axis=1),
            features=tuple(compress(self.features, wanted)),
            feature_ids=tuple(compress(self.feature_ids, wanted)),
            annotations={title: tuple(compress(cells, wanted)) for title, cells in self.annotations.items()},
            below=None if self.below is None else self.below.compress(wanted, axis=1),
            lineages=self.lineages and tuple(compress(self.lineages, wanted)),
            dropped=(*self.dropped, *(Dropped(name, reason) for name in compress(self.features, ~wanted))),
        )


@dataclass(frozen=True)
class Recipe:
    """How a table as read becomes the table that is tested."""

    transform: str
    reason: str
    metric: str
    missing: str = "refuse"  # a choice of --missing, or "shown" where `inspect` has none that works
    min_prevalence: float = 0.0
    min_abundance: float = 0.0
    counts: bool = False
    name: str = "X"
    named: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """X or Y. `values` is finite float64: transformed features in columns, or a given distance matrix."""

    source: Source
    values: np.ndarray
    features: tuple[str, ...]  # their names, each once. Empty for a distance matrix.
    metric: str  # one of METRICS, or "precomputed"
    transform: str  # never "auto"
    transform_reason: str
    prevalence: np.ndarray  # each feature's share of measured samples that are non-zero as read
    zeros: np.ndarray | None = field(default=None, repr=False)  # the cells that were zero, or were filled in
    zero_share: float = 0.0
    depths: np.ndarray | None = None  # each sample's total, if the table holds counts
    filled_cells: int = 0  # by --missing half-min or zero
    dropped_features: tuple[Dropped, ...] = ()
    feature_ids: tuple[str, ...] = ()  # as the table has them, before any annotation named them
    name: str = "X"  # for sentences and figures. Errors use `source.name`.
    named: bool = False  # by the user
    # The cells that were not assayed, if there are any. In `values`, they hold their feature's mean.
    unmeasured: np.ndarray | None = field(default=None, repr=False)
    # Each feature's share of cells that were missing or below detection.
    filled_share: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    missing_cells: int = 0  # empty as read, whatever became of them
    undetected_cells: int = 0  # below detection, by their own words or by --missing undetected
    # What the values were prepared from.
    read: Measured | None = field(default=None, repr=False)
    recipe: Recipe | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical sample column. `codes` index `levels`, and every level is in use."""

    name: str
    levels: tuple[str, ...]
    codes: np.ndarray
    place: str  # the file and the column, for messages

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.levels))


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column to adjust for: one column of numbers, or an indicator for each level but the first."""

    name: str
    columns: np.ndarray
    categorical: bool


@dataclass(frozen=True, eq=False)
class Along:
    """A gradient: a number for each sample, or the position of its level among ordered `levels`."""

    name: str
    place: str  # the file and the column, for messages
    values: np.ndarray
    levels: tuple[str, ...] = ()
    unit: str = ""  # as the cells gave it, or "days since 2024-01-31" for dates


@dataclass(frozen=True, eq=False)
class Study:
    """Every array has one row for each of `ids`."""

    ids: tuple[str, ...]
    x: Table
    y: Table | None = None
    groups: tuple[Factor, ...] = ()
    subject: Factor | None = None
    strata: Factor | None = None
    covariates: tuple[Covariate, ...] = ()
    metadata: Source | None = None
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # the input options, as JSON values
    along: Along | None = None
    # How many samples were dropped that lack each covariate. One that lacks two counts for both.
    covariate_gaps: Mapping[str, int] = field(default_factory=dict)
    origin: "Origin | None" = field(default=None, repr=False)  # what `select` starts from
