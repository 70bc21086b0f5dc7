"""From a study to the arrays and the design that the statistics take, with the checks that a design needs."""

from collections.abc import Collection

import numpy as np

from kerdaa_cli.analysis.settings import Settings
from kerdaa_cli.data.study import Factor, Study, Table
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points, measured
from kerdaa_cli.stats.permutation.design import Design, constant_within

CONFOUNDED = 0.05  # the least share of a difference between groups that covariates must leave unexplained
MIN_RESIDUAL = 5  # degrees of freedom
STATISTICS_BYTES = 240  # for each permutation


def points_of(table: Table) -> Points:
    return measured(table.values, table.metric, table.source.name)


def second_table(study: Study) -> Table:
    if study.y is None:
        raise InputError("This question needs a second table.", "Pass --y or --y-distances.")
    return study.y


def require_features(table: Table, method: str) -> None:
    """Refuse distances, given or asked for, to a method that works on features."""
    if table.metric != "euclidean":
        given = "is a distance matrix" if table.metric == "precomputed" else f"has the metric {table.metric}"
        raise InputError(
            f"{method} needs features, but {table.source.name} {given}.",
            "Pass the feature table with the default metric, or choose a method that works on distances.",
        )


def require_room(study: Study, matrices: int, permutations: int) -> None:
    """Refuse a job that cannot fit, before it starts. It holds that many N×N matrices at its peak."""
    n = len(study.ids)
    tables = sum(table.values.nbytes for table in (study.x, study.y) if table)
    needed = matrices * 8 * n * n + 4 * tables + STATISTICS_BYTES * permutations
    require_memory(needed, f"A test of {n:,} samples with {permutations:,} permutations")


def require_groups(study: Study) -> None:
    if not study.groups:
        raise InputError("This question needs groups.", "Name their column with --group.")
    for factor in study.groups:
        if len(factor.levels) < 2:
            raise InputError(
                f'{factor.place} has only one group, "{factor.levels[0]}", among the samples in use.',
                "Name a column with two groups or more, and check --levels and --where.",
            )


def require_sizes(factor: Factor, sizes: np.ndarray, least: int, unit: str = "samples") -> None:
    small = [
        f'"{level}" has {size}' for level, size in zip(factor.levels, sizes, strict=True) if size < least
    ]
    if small:
        raise InputError(
            f"{factor.place}: each group needs at least {least} {unit}, but {listed(small)}.",
            "Choose larger groups with --levels, or merge small ones.",
        )


def design_of(study: Study, settings: Settings) -> Design:
    n, options = len(study.ids), design_options(study)
    design = Design(
        n,
        settings.permutations,
        settings.seed,
        subjects=study.subject.codes if study.subject and "--subject" in options else None,
        strata=study.strata.codes if study.strata and "--strata" in options else None,
        covariates=np.column_stack([c.columns for c in study.covariates]) if study.covariates else None,
    )
    require_residual(study, design)
    return design


def require_residual(study: Study, design: Design) -> None:
    if design.covariates is None:
        return
    if design.size - basis(design.covariates, one_hot(design.stratum_codes)).shape[1] < MIN_RESIDUAL:
        names = listed(c.name for c in study.covariates) or "the strata"
        units = "samples" if design.size == len(study.ids) else "subjects"
        raise InputError(
            f"Adjusting for {names} leaves too little of {design.size} {units}.",
            "Adjust for fewer columns. For repeated samples use --subject, and for batches --strata.",
        )


def require_unconfounded(study: Study) -> None:
    """Refuse covariates that account for a difference between the groups, alone or together."""
    suspects = [[covariate] for covariate in study.covariates]
    for factor in (factor for factor in study.groups if suspects and len(factor.levels) > 1):
        contrasts = basis(one_hot(factor.codes))
        contrasts -= contrasts.mean(axis=0)
        for covariates in [*suspects, list(study.covariates)]:
            left = residuals(contrasts, basis(*(covariate.columns for covariate in covariates)))
            if np.linalg.eigvalsh(left.T @ left)[1] < CONFOUNDED:  # the smallest belongs to the intercept
                names = listed(covariate.name for covariate in covariates)
                raise InputError(
                    f"{factor.place} is confounded with {names}: "
                    "adjusting would remove the very difference that is to be tested.",
                    "Leave it out of --adjust. These data cannot tell the two apart.",
                )


def design_options(study: Study) -> list[str]:
    """The design options that matter. Subjects with one sample each, or a single stratum, do not."""
    given = {
        "--subject": study.subject and len(study.subject.levels) < len(study.ids),
        "--strata": study.strata and len(study.strata.levels) > 1,
        "--adjust": study.covariates,
    }
    return [option for option, effective in given.items() if effective]


def refuse_design(study: Study, method: str, reason: str, allowed: Collection[str] = ()) -> None:
    """For a method whose null distribution cannot take account of the design."""
    options = [option for option in design_options(study) if option not in allowed]
    if options:
        raise InputError(
            f"{method} cannot respect {' or '.join(options)}: {reason}.",
            "Use the default method, with permutations.",
        )


def exchanged(study: Study) -> str:
    """What a relabelling of the study's groups moves, in words."""
    moved, options = "group labels among samples", design_options(study)
    if study.subject and "--subject" in options:
        fixed = np.array([constant_within(factor.codes, study.subject.codes) for factor in study.groups])
        kinds = ["among whole subjects"] * bool(fixed.any()) + ["within subjects"] * (not fixed.all())
        moved = f"group labels {' and '.join(kinds)}"
    return f"{moved}, within strata" if "--strata" in options else moved
