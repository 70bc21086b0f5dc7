"""The rows of each result, as a type checker sees them. They are the rows of the JSON report."""

from typing import Any, NotRequired, TypedDict


class TestRow(TypedDict):
    """A row of `test`, `hsic` or `ksample`."""

    method: str
    kernel: str
    component: str
    statistic: float | None  # these three are None in a row of a table of terms that has no test
    p_value: float | None
    p_source: str | None
    permutations: int | None
    term: NotRequired[str]
    exchanged: NotRequired[str]
    df: NotRequired[int]
    sum_of_squares: NotRequired[float]
    r_squared: NotRequired[float]
    partial_r_squared: NotRequired[float]
    group: NotRequired[str]
    comparison: NotRequired[str]
    p_holm: NotRequired[float]
    feature: NotRequired[str]
    q_value: NotRequired[float]


class EffectRow(TypedDict):
    method: str
    measure: str
    estimate: float
    lower: NotRequired[float]
    upper: NotRequired[float]
    kernel: NotRequired[str]
    group: NotRequired[str]
    minus: NotRequired[str]
    term: NotRequired[str]
    comparison: NotRequired[str]
    feature: NotRequired[str]


class ChangeRow(TypedDict):
    """No features stand for the whole table. `lower` and `upper` bound each group's link at 95%."""

    x_features: list[str]
    y_features: list[str]
    links: dict[str, float]
    lower: dict[str, float]
    upper: dict[str, float]
    statistic: float
    p_familywise: float
    term: NotRequired[str]
    comparison: NotRequired[str]


class SensitivityRow(TypedDict):
    """`options` are the keywords that, added to the planned ones, give this p-value."""

    preparation: str
    options: dict[str, Any]
    p_value: float | None
    reason: NotRequired[str]  # why there is none


class PairRow(TypedDict):
    x_feature: str
    y_feature: str
    correlation: NotRequired[float]  # without groups
    correlations: NotRequired[dict[str, float]]  # in each group
    correlation_a: NotRequired[float]  # with two groups
    correlation_b: NotRequired[float]
    difference: NotRequired[float]
    statistic: float
    p_value: float
    q_value: float
    p_familywise: float
    x_prevalence: float
    y_prevalence: float
    x_filled: float
    y_filled: float
    comparison: NotRequired[str]
    q_bonferroni: NotRequired[float]


class ScanRow(TypedDict):
    feature: str
    kernel: str
    component: str
    statistic: float
    p_value: float
    q_value: float
    permutations: int
    prevalence: float
    abundance: float
    filled: float
    link: NotRequired[float]  # without groups
    links: NotRequired[dict[str, float]]  # in each group
    partner: NotRequired[str]
    correlations: NotRequired[dict[str, float]]  # with the partner
    p_familywise: NotRequired[float]
    features: NotRequired[int]
    missing: NotRequired[int]
    comparison: NotRequired[str]
    q_bonferroni: NotRequired[float]


class QqRow(TypedDict):
    method: str
    kernel: str
    probability: float
    theoretical: float
    observed: float
    lower: float
    upper: float


class TableRow(TypedDict):
    """A row of `inspect`."""

    table: str
    path: str | None
    samples: int
    features: int
    dropped_features: int
    zero_share: float
    transform: str
    transform_reason: str
