"""What the user asked to be read. The fields are the input options of every command and function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TRANSFORMS = ("auto", "none", "clr", "log", "relative", "hellinger", "scale", "rank")
METRICS = ("euclidean", "bray-curtis", "jaccard")
MISSING = ("refuse", "half-min", "zero", "drop-features", "drop-samples")


@dataclass(frozen=True, kw_only=True, eq=False)
class Inputs:
    """Tables, sample columns and preparation.

    A table is a path (`-` is standard input), an array with samples in rows, or a DataFrame. A sample
    column is the name of a column or a vector. `group` and `adjust` may also be several names, or a
    DataFrame. DataFrames and Series are joined by their index; arrays and lists go by position.
    """

    x: Any = None
    y: Any = None
    x_distances: Any = None
    y_distances: Any = None
    metadata: Any = None
    group: Any = None
    levels: str | Sequence[Any] | None = None
    where: str | Sequence[str] | Mapping[str, Any] | None = None
    x_transform: str = "auto"
    y_transform: str = "auto"
    x_metric: str = "euclidean"
    y_metric: str = "euclidean"
    missing: str = "refuse"
    min_prevalence: float = 0.0
    rank: str | None = None
    subject: Any = None
    strata: Any = None
    adjust: Any = None
    independent: bool = False
