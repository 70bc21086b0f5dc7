"""A study and a request to a checked Plan, with its parts. Whatever cannot be done is refused here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

import numpy as np

from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Study
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.balancing import averaged, with_even_depth, with_even_visits
from kerdaa_cli.plan.catalogue import Method, Question, Settings
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import FEW_SUBJECTS, Exchange, Part, Plan
from kerdaa_cli.plan.drafting import draft
from kerdaa_cli.plan.unmeasured import with_gaps
from kerdaa_cli.plan.variables import FEWEST_FOR_ASSOCIATION
from kerdaa_cli.stats.permutation.design import observed_cells

FEWEST_FOR_SPREAD = 2
UNEVEN_VISITS = 1.5  # a smaller ratio is corrected for, and costs a comparison of associations no sample
COSTLY_GAPS = 0.1  # of the samples, lost to covariates that they lack


def resolve(study: Study, settings: Settings) -> Plan:
    unable = [m for m in settings.methods if settings.as_able and checks.structure_of(study) & ~m.respects]
    settings = settings._replace(methods=tuple(m for m in settings.methods if m not in unable))
    if settings.question is not Question.DIFFERENCE:
        checks.table_of(study, "y")
    if settings.question is not Question.ASSOCIATION:
        checks.require_groups(study)
    elif study.along:
        raise InputError(
            "--along asks whether something changes, and this asks whether there is an association at all.",
            "Use `kerdaa test --along`, or allow for the column with --adjust.",
        )
    if settings.question is Question.CHANGE:
        checks.require_chosen_groups(study, settings)
    if settings.question is Question.ASSOCIATION and study.groups:
        plan = replace(draft(study, settings), methods=(), parts=tuple(_each_group(study, settings)))
    elif settings.pairwise:
        if not study.groups:
            raise InputError("--pairwise compares every two groups.", "Name their column with --group.")
        whole = _one(study, settings._replace(methods=_overall(study, settings)))
        plan = replace(whole, settings=settings, parts=tuple(_every_two(study, settings)))
    else:
        plan = _one(study, settings)
    caveats = [Concern.METHOD_LEFT_OUT.about(method=method.name) for method in unable]
    caveats += [method.concern.about() for method in settings.methods if method.concern]
    lost = {name: count for name, count in study.covariate_gaps.items() if count}
    if sum(lost.values()) > COSTLY_GAPS * (len(study.ids) + sum(lost.values())):
        counts = listed(f"{name} ({count:,} samples)" for name, count in lost.items())
        caveats.append(Concern.COVARIATE_GAPS.about(used=len(study.ids), names=counts))
    return replace(plan, caveats=(*plan.caveats, *caveats))


def group_cells(study: Study) -> dict[str, np.ndarray]:
    """The rows of each group. With several factors, a group is a combination of their levels."""
    cells, codes = observed_cells([factor.codes for factor in study.groups])
    names = (" / ".join(f.levels[code] for f, code in zip(study.groups, cell, strict=True)) for cell in cells)
    return {name: np.flatnonzero(codes == number) for number, name in enumerate(names)}


@contextmanager
def naming(key: str, name: str) -> Iterator[None]:
    """Say which part of the study an error is about."""
    try:
        yield
    except InputError as error:
        part = f'Group "{name}"' if key == "group" else name
        raise InputError(f"{part}: {error.problem}", error.remedy) from None


def _overall(study: Study, settings: Settings) -> tuple[Method, ...]:
    """The methods that have a test of all groups at once."""
    if settings.question is not Question.CHANGE or len(group_cells(study)) == 2:
        return settings.methods
    return tuple(method for method in settings.methods if checks.takes_many_groups(method, settings))


def _each_group(study: Study, settings: Settings) -> Iterator[Part]:
    for factor in study.groups:
        checks.require_sizes(factor, factor.sizes, FEWEST_FOR_ASSOCIATION)
    for name, rows in group_cells(study).items():
        with naming("group", name):
            yield Part("group", name, _one(select(study, rows), settings))


def _every_two(study: Study, settings: Settings) -> Iterator[Part]:
    for (a, first), (b, second) in combinations(group_cells(study).items(), 2):
        with naming("comparison", f"{a} vs {b}"):
            yield Part("comparison", f"{a} vs {b}", _one(select(study, np.union1d(first, second)), settings))


def _one(study: Study, settings: Settings) -> Plan:
    """The plan for all of these samples together."""
    plan = _STEPS[settings.question](draft(study, settings))
    checks.require_samples(plan.study)
    for method in settings.methods:
        checks.require_able(method, plan.study, settings)
    if plan.factors:
        checks.require_unconfounded(plan.study)
    checks.require_residual(plan.study, plan.design)
    if (
        plan.design.restricted and not plan.exchange.signs
    ):  # drawing refuses a design that leaves nothing to permute
        _ = plan.design.labellings(plan.factors) if plan.factors else plan.design.orders()
    return with_gaps(plan)


def _for_change(plan: Plan) -> Plan:
    few = checks.require_cells(plan, FEWEST_FOR_ASSOCIATION).min() < FEW_SUBJECTS
    if plan.design.subjects is not None and (few or _visit_ratio(plan) > UNEVEN_VISITS):
        plan = with_even_visits(plan)
        checks.require_cells(plan, FEWEST_FOR_ASSOCIATION)
        return averaged(plan) if few else plan
    return plan


def _visit_ratio(plan: Plan) -> float:
    """How many times more samples a subject has at one level of a variable than at another."""
    means = (np.bincount(codes) / plan.design.units(codes) for codes in plan.factors)
    return max(mean.max() / mean.min() for mean in means)


def _for_difference(plan: Plan) -> Plan:
    if plan.study.along:  # each subject keeps its own samples, so their numbers may follow the gradient
        plan = replace(plan, exchange=Exchange.of_signs(plan.design))
    else:
        plan = with_even_visits(plan)
    for factor in plan.study.groups:
        checks.require_sizes(factor, factor.sizes, FEWEST_FOR_SPREAD)
    return with_even_depth(plan) if plan.settings.evens_depth else plan


_STEPS: dict[Question, Callable[[Plan], Plan]] = {
    Question.CHANGE: _for_change,
    Question.ASSOCIATION: lambda plan: plan,
    Question.DIFFERENCE: _for_difference,
}
