"""What the user asked to be read: the input options of every command and function."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol

from kerdaa_cli.options import Help, Options


class Array(Protocol):
    """A NumPy array, a DataFrame or a Series."""

    def __array__(self) -> Any: ...


# A table is a path (`-` is standard input), an array with samples in rows, or a DataFrame.
TableLike = str | os.PathLike[str] | Array | Sequence[Any] | None
# Sample columns are names or vectors. DataFrames and Series are joined by index, and others by position.
ColumnsLike = str | Array | Sequence[Any] | None

Features = Annotated[TableLike, Help("A table of features. - reads standard input.", "FILE")]
Distances = Annotated[TableLike, Help("A labelled distance matrix in place of that table.", "FILE")]
Transform = Annotated[
    Literal["auto", "none", "clr", "log", "relative", "hellinger", "scale", "rank"],
    Help("How its values are transformed.", "NAME"),
]
Metric = Annotated[
    Literal["euclidean", "bray-curtis", "jaccard"], Help("How its samples are compared.", "NAME")
]
Name = Annotated[str | None, Help("What to call it in sentences and figures.", "NAME")]
Names = str | Sequence[Any] | None
Annotations = Annotated[
    TableLike, Help("A table about its features, joined by their IDs: lineages, names, pathways.", "FILE")
]
SamplesIn = Annotated[Literal["rows", "columns"] | None, Help("Where its samples lie.", "rows|columns")]
IdColumn = Annotated[str | None, Help("The column that identifies its rows.", "COLUMN")]
Exclude = Annotated[Names, Help("Features or samples to leave out. * is any text.", "NAMES", repeatable=True)]
Keep = Annotated[
    Names, Help("Features or samples to keep, though they look like none.", "NAMES", repeatable=True)
]
MinPrevalence = Annotated[float | None, Help("As --min-prevalence, for this table alone.", "SHARE")]
MinAbundance = Annotated[
    float, Help("Drop features that make up a smaller share of a sample, on average.", "SHARE")
]


@dataclass(frozen=True, eq=False)
class TableOptions:
    """The options of X or of Y, without their prefix."""

    side: str
    table: TableLike
    distances: TableLike
    transform: str
    metric: str
    name: str | None
    annotations: TableLike
    samples_in: str | None
    id_column: str | None
    exclude: Names
    keep: Names
    min_prevalence: float | None
    min_abundance: float

    @property
    def given(self) -> TableLike:
        return self.table if self.distances is None else self.distances

    @property
    def option(self) -> str:
        """The keyword that gave the table."""
        return self.side if self.distances is None else f"{self.side}_distances"


@dataclass(frozen=True, eq=False)
class XOptions(Options):
    x: Features = None
    _: KW_ONLY
    x_distances: Distances = None
    x_transform: Transform = "auto"
    x_metric: Metric = "euclidean"
    x_name: Name = None
    x_annotations: Annotations = None
    x_samples_in: SamplesIn = None
    x_id_column: IdColumn = None
    x_exclude: Exclude = None
    x_keep: Keep = None
    x_min_prevalence: MinPrevalence = None
    x_min_abundance: MinAbundance = 0.0

    @cached_property
    def tables(self) -> list[TableOptions]:
        """The options of each table that is given."""
        shared = [field.name for field in fields(TableOptions)[2:]]
        tables = [
            TableOptions(side, getattr(self, side), *(getattr(self, f"{side}_{name}") for name in shared))
            for side in "xy"
            if hasattr(self, side)
        ]
        return [table for table in tables if table.given is not None]


@dataclass(frozen=True, eq=False)
class YOptions(XOptions):
    y: Features = None
    _: KW_ONLY
    y_distances: Distances = None
    y_transform: Transform = "auto"
    y_metric: Metric = "euclidean"
    y_name: Name = None
    y_annotations: Annotations = None
    y_samples_in: SamplesIn = None
    y_id_column: IdColumn = None
    y_exclude: Exclude = None
    y_keep: Keep = None
    y_min_prevalence: MinPrevalence = None
    y_min_abundance: MinAbundance = 0.0


@dataclass(frozen=True, eq=False)
class Inputs(XOptions):
    """One table, its sample columns and its preparation."""

    group: Annotated[ColumnsLike, Help("The group column.", "COLUMN", repeatable=True)] = None
    _: KW_ONLY
    metadata: Annotated[
        TableLike, Help("The sample sheet. Without it, columns are looked up in X, then Y.", "FILE")
    ] = None
    along: Annotated[
        ColumnsLike,
        Help("A number, such as age or dose, in place of --group. With --levels, ordered levels.", "COLUMN"),
    ] = None
    levels: Annotated[
        str | Sequence[Any] | None,
        Help("The groups to use, in order. Signs are A - B. A+B merges two.", "A,B"),
    ] = None
    where: Annotated[
        str | Sequence[str] | Mapping[str, Any] | None,
        Help("Keep these samples. Also !=, <, <=, > and >=.", "COLUMN=VALUE", repeatable=True),
    ] = None
    missing: Annotated[
        Literal["refuse", "half-min", "zero", "undetected", "unmeasured", "drop-features", "drop-samples"],
        Help("What to do with missing cells.", "POLICY"),
    ] = "refuse"
    missing_code: Annotated[float | None, Help("A number that stands for a missing cell.", "NUMBER")] = None
    min_prevalence: Annotated[
        float, Help("Drop features that are non-zero in a smaller share of samples.", "SHARE")
    ] = 0.0
    rank: Annotated[str | None, Help("Pick or sum to one taxonomic rank, such as genus.", "RANK")] = None
    subject: Annotated[
        ColumnsLike, Help("The column that says which samples come from one subject.", "COLUMN")
    ] = None
    independent: Annotated[
        bool, Help("Treat samples as independent although a subject or cage column repeats.")
    ] = False
    strata: Annotated[
        ColumnsLike, Help("Permute only within these batches, sites or matched sets.", "COLUMN")
    ] = None
    adjust: Annotated[
        ColumnsLike, Help("Covariates to project out, such as age,sex.", "COLUMNS", repeatable=True)
    ] = None
    categorical: Annotated[
        Names, Help("Sample columns that hold levels, whatever they look like.", "COLUMNS", repeatable=True)
    ] = None
    numeric: Annotated[
        Names, Help("Sample columns that hold numbers, however few.", "COLUMNS", repeatable=True)
    ] = None


@dataclass(frozen=True, eq=False)
class PairedInputs(Inputs, YOptions):
    """Two tables of the same samples."""
