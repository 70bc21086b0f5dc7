"""Plans whose groups were measured alike, with the account of what was given up for that."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.preparation.transforms import prepare
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Dropped
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import FEW_SUBJECTS, Loss, Plan, Reduction
from kerdaa_cli.plan.drafting import draft
from kerdaa_cli.plan.modelling import model_of
from kerdaa_cli.plan.variables import binned
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.thinning import LEAST_RATIO, LEVEL, even_visits, evened, thinned
from kerdaa_cli.stats.dependence.term_tests import TermTests
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import constant_within, firsts, numbered, observed_cells

COMMON_DEPTH = 0.1  # a quantile
DEPTH_FLIPS = 999
UNEVEN_VISITS = "at random, as the groups differ in the number of samples a subject"


def with_even_visits(plan: Plan) -> Plan:
    """Without some samples, if one group's subjects have more than another's."""
    for number in range(len(plan.factors) if plan.design.subjects is not None else 0):
        kept, study = even_visits(plan.factors[number], plan.design), plan.study
        if not kept.all():
            dropped = [Dropped(study.ids[row], UNEVEN_VISITS) for row in np.flatnonzero(~kept)]
            study = replace(select(study, np.flatnonzero(kept)), dropped=(*study.dropped, *dropped))
            fewer = replace(draft(study, plan.settings), reductions=plan.reductions, caveats=plan.caveats)
            caveat = Concern.UNEVEN_VISITS.about(samples=len(dropped))
            plan = fewer.reduced(Reduction(Loss.VISITS, len(dropped)), caveat)
    return plan


def with_even_depth(plan: Plan) -> Plan:
    """With X's counts thinned, if their depth differs between samples that can swap labels."""
    x, design = plan.study.x, plan.design
    if x.depths is None or x.read is None or x.recipe is None or x.depths.max() > 2**53:
        return plan
    rng = np.random.default_rng([design.seed, 2])
    depths, along = _even_depths(plan, x.depths, rng), plan.study.along
    if (depths == x.depths).all():
        return plan
    order = np.argsort(x.read.features)  # so that the order of the columns changes nothing
    counts = thinned(x.read.values[:, order], depths / x.depths, rng)[:, np.argsort(order)]
    recipe = replace(x.recipe, reason=f"{x.recipe.reason}; thinned to equal depth")
    table = replace(prepare(replace(x.read, values=counts), plan.study.ids, recipe), depths=x.depths)
    lost = int(x.depths.sum() - np.nansum(counts))
    ways = ["between the groups"] if plan.study.groups else []
    where = " or ".join([*ways, f"along {along.name}"] if along else ways)
    caveat = Concern.UNEVEN_DEPTH.about(where=where, share=lost / x.depths.sum())
    return replace(plan, study=replace(plan.study, x=table)).reduced(Reduction(Loss.DEPTH, lost), caveat)


def _even_depths(plan: Plan, depths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The depth that each sample is cut to."""
    design, along = plan.design, plan.study.along
    cells = observed_cells([(binned(along) if along and v.gradient else v).codes for v in plan.variables])[1]

    def by_cells(depths: np.ndarray) -> np.ndarray:
        if design.subjects is not None:
            within = numbered(zip(design.subjects.tolist(), design.stratum_codes.tolist(), strict=True))
            depths = evened(depths, cells, within, rng)
        return evened(depths, cells, design.stratum_codes, rng)

    even = by_cells(depths)
    if design.covariates is None and not along:
        return even
    # Cells that are even overall need not be so at each value of a covariate or a gradient. One depth is.
    uneven = bool((even < depths).any())
    if design.covariates is not None:
        rest = np.exp(residuals(np.log(depths)[:, None], basis(design.covariates))[:, 0])
        uneven = uneven or bool((evened(rest, cells, design.stratum_codes, rng) < rest).any())
    if uneven or (along and _has_trend(np.log(depths)[:, None], plan)):
        return by_cells(np.minimum(depths, np.quantile(depths, COMMON_DEPTH)))  # a small cell can lie below
    return depths


def _has_trend(logs: np.ndarray, plan: Plan) -> bool:
    """Whether log depths differ enough to matter, by the very tests that X is to take."""
    model, logs = model_of(plan), logs - logs.mean()
    tests = TermTests(Points(logs), model, replace(plan.design, permutations=DEPTH_FLIPS))
    bases = {term: model.with_parabola(model.hypothesis(term)).tested for term in model.terms}
    large = (term for term, q in bases.items() if np.ptp(q @ (q.T @ logs)) > np.log(LEAST_RATIO))
    return any(o.p_value <= LEVEL for term in large for o in tests.of_means(term, curved=True).outcomes)


def averaged(plan: Plan) -> Plan:
    """With a row for each subject and group. Larger means are less noisy, so even the visits first."""
    design = plan.design
    blocks = design.blocks(observed_cells(plan.factors)[1])
    first = firsts(blocks)
    if len(first) == design.size:
        return plan
    weights = one_hot(blocks).T / np.bincount(blocks)[:, None]
    # Strata within blocks, such as visits, are effects to remove, though no longer blocks to permute in.
    columns = [] if design.covariates is None else [design.covariates]
    if design.strata is not None and not constant_within(design.strata, blocks).all():
        columns += design.fitted_strata()
    subjects = design.subject_codes[first]
    rows = replace(
        design,
        size=len(first),
        subjects=subjects if subjects.max() + 1 < len(first) else None,
        strata=None if design.strata is None else design.spread(blocks),
        covariates=weights @ np.hstack(columns) if columns else None,
    )
    means = replace(
        plan,
        averaging=blocks,
        variables=tuple(variable.take(first) for variable in plan.variables),
        design=rows,
    )
    caveat = Concern.AVERAGED.about(few=FEW_SUBJECTS, rows=rows.size, samples=design.size)
    return means.reduced(Reduction(Loss.AVERAGING, design.size - rows.size), caveat)
