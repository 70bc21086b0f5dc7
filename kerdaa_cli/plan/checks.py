"""What a study must have for a question and a method, and the refusals where it has not."""

import math
from collections.abc import Sequence
from shlex import quote

import numpy as np

from kerdaa_cli.data.study import Covariate, Factor, Study, Table
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.plan.catalogue import Method, Null, Question, Settings, Structure
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.variables import cell_names
from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.runtime.work import THREADS
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.permutation.design import Design, limit_cells

FEWEST_SAMPLES = 5
CONFOUNDED = 0.05  # the least share of a difference between groups that covariates must leave unexplained
MIN_RESIDUAL = 5  # degrees of freedom
TERM_MATRICES = 8  # of N×N, at the peak of a table of terms from distances
STATISTICS_BYTES = 240  # for each permutation


def structure_of(study: Study) -> Structure:
    """The parts of the design that matter. Subjects with one sample each, or a single stratum, do not."""
    found = Structure(0)
    if study.subject and len(study.subject.levels) < len(study.ids):
        found |= Structure.SUBJECT
    if study.strata and len(study.strata.levels) > 1:
        found |= Structure.STRATA
    if study.covariates:
        found |= Structure.ADJUST
    return found


def require_able(method: Method, study: Study, settings: Settings) -> None:
    """Refuse what the table of methods says that this one cannot do."""
    for side in method.features:
        require_features(table_of(study, side), method.command or method.name)
    _require_respected(method.name, structure_of(study) & ~method.respects, method.limit)
    if not settings.permutations and method.null is Null.PERMUTATION:
        raise InputError(f"{method.name} has no p-value without permutations.", "Leave out --permutations 0.")
    if not settings.permutations and method.null is Null.EITHER:
        reason = "an approximation assumes independent, unadjusted samples"
        _require_respected("--permutations 0", structure_of(study), reason)
    if study.along and not method.tests_trends:
        raise InputError(
            f"{method.name} cannot test --along: it would take a change in spread for a trend.",
            "Use the default method, or permanova. For a dependence of any kind, give it to `kerdaa hsic`.",
        )
    if not method.compares_cells:
        single_factor(study, method.name)
    if settings.question is Question.CHANGE and not takes_many_groups(method, settings):
        other = "use --method calibrated" if settings.permutations else "use the default, with permutations"
        require_two_groups(study, f", or {other}")
    several = settings.question is Question.DIFFERENCE and len(study.groups) > 1
    matrices = (
        max(method.matrices, TERM_MATRICES)
        if several and method.null is not Null.FORMULA
        else method.matrices
    )
    require_room(study, matrices + method.matrices_per_thread * THREADS.get(), settings.permutations)


def takes_many_groups(method: Method, settings: Settings) -> bool:
    return method.many_groups and bool(settings.permutations)


def _require_respected(subject: str, unmet: Structure, reason: str) -> None:
    if unmet:
        options = " or ".join(f"--{str(part.name).lower()}" for part in unmet)
        raise InputError(
            f"{subject} cannot respect {options}: {reason}.", "Use the default method, with permutations."
        )


def table_of(study: Study, side: str) -> Table:
    if side == "x":
        return study.x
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


def require_samples(study: Study) -> None:
    if len(study.ids) < FEWEST_SAMPLES:
        raise InputError(
            f"{study.x.source.name}: the test needs {FEWEST_SAMPLES} samples, and has {len(study.ids)}.",
            "Check that the sample IDs match between the files, and check --where.",
        )


def require_groups(study: Study) -> None:
    if not (study.groups or study.along):
        raise InputError(
            "This question needs groups.", "Name their column with --group, or a number with --along."
        )
    if study.along and not np.ptp(study.along.values):
        raise InputError(f"{study.along.place} has one value among the samples in use.", "Check --where.")
    for factor in study.groups:
        if len(factor.levels) < 2:
            raise InputError(
                f'{factor.place} has only one group, "{factor.levels[0]}", among the samples in use.',
                "Name a column with two groups or more, and check --levels and --where.",
            )


def single_factor(study: Study, asker: str = "This") -> Factor:
    require_groups(study)
    if len(study.groups) > 1 or study.along:
        raise InputError(f"{asker} compares the groups of one column.", "Give --group once, and no --along.")
    return study.groups[0]


def require_two_groups(study: Study, more: str = "") -> None:
    """`more` names the other choices that the command has."""
    factor = single_factor(study)
    if len(factor.levels) > 2:
        sizes = (f"{level} ({size})" for level, size in zip(factor.levels, factor.sizes, strict=True))
        raise InputError(
            f"{factor.place} has {len(factor.levels)} groups: {listed(sizes)}.",
            f"Choose two with --levels {quote(','.join(factor.levels[:2]))}{more}.",
        )


def require_chosen_groups(study: Study, settings: Settings) -> None:
    """More than two groups are compared at once only where the user said so: one of them is often a stray."""
    if len(study.groups) == 1 and not (
        study.along or settings.pairwise or settings.all_groups or study.options["levels"]
    ):
        levels = study.groups[0].levels
        everything = f" (--levels {quote(','.join(levels))})" if len(levels) < 9 else " by naming them all"
        require_two_groups(study, f", test all at once{everything}, or compare every two with --pairwise")


def require_cells(plan: Plan, least: int) -> np.ndarray:
    """The subjects, or else samples, in each combination of levels. Every one must have enough."""
    shape = [len(variable.levels) for variable in plan.variables]
    limit_cells(math.prod(shape))
    codes = np.ravel_multi_index(plan.factors, shape)
    units = np.pad(plan.design.units(codes), (0, math.prod(shape) - 1 - codes.max()))
    places = [column.place for column in (*plan.study.groups, plan.study.along) if column]
    cells = Factor("", cell_names(plan.variables, np.argwhere(np.ones(shape))), codes, " by ".join(places))
    if len(units) < 2:
        raise InputError(
            f"{cells.place}: nearly all samples have one value.", "Check the column, and --where."
        )
    require_sizes(cells, units, least, "samples" if plan.design.subjects is None else "subjects")
    return units


def require_sizes(factor: Factor, sizes: np.ndarray, least: int, unit: str = "samples") -> None:
    small = [
        f'"{level}" has {size}' for level, size in zip(factor.levels, sizes, strict=True) if size < least
    ]
    if small:
        raise InputError(
            f"{factor.place}: each group needs at least {least} {unit}, but {listed(small)}.",
            "Choose larger groups with --levels, or merge small ones.",
        )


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
    compared = {factor.place: one_hot(factor.codes) for factor in study.groups if len(factor.levels) > 1}
    if study.along:
        compared[study.along.place] = study.along.values[:, None]
    for place, columns in compared.items() if suspects else ():
        contrasts = basis(columns)
        contrasts -= contrasts.mean(axis=0)
        for covariates in [*suspects, list(study.covariates)]:
            left = residuals(contrasts, basis(*(covariate.columns for covariate in covariates)))
            if np.linalg.eigvalsh(left.T @ left)[1] < CONFOUNDED:  # the smallest belongs to the intercept
                names = listed(covariate.name for covariate in covariates)
                raise InputError(
                    f"{place} is confounded with {names}: "
                    "adjusting would remove the very difference that is to be tested.",
                    _unconfounding(covariates, contrasts.shape[1]),
                )


def _unconfounding(covariates: Sequence[Covariate], groups: int) -> str:
    """Cages that each lie in one group are the units of the study. Ignoring them would count each animal."""
    if len(covariates) == 1 and covariates[0].columns.shape[1] >= groups:
        name = quote(covariates[0].name)
        return f"Samples of one {name} are not independent: pass --subject {name} in place of --adjust."
    return "These data cannot tell the two apart: without the adjustment, a finding may be due to either."
