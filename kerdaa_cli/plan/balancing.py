"""Plans whose groups were measured alike, with the account of what was given up for that."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.preparation.transforms import prepare
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Dropped
from kerdaa_cli.plan.caveats import Caveat, Concern
from kerdaa_cli.plan.decisions import FEW_SUBJECTS, Loss, Plan, Reduction
from kerdaa_cli.plan.drafting import draft
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.thinning import even_visits, evened, thinned
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.permutation.design import constant_within, firsts, numbered, observed_cells

COMMON_DEPTH = 0.1  # a quantile
UNEVEN_VISITS = "at random, as the groups differ in the number of samples a subject"


def _reduced(plan: Plan, kind: Loss, removed: int, caveat: Caveat) -> Plan:
    return replace(
        plan, reductions=(*plan.reductions, Reduction(kind, removed)), caveats=(*plan.caveats, caveat)
    )


def with_even_visits(plan: Plan) -> Plan:
    """Without some samples, if one group's subjects have more than another's."""
    for number in range(len(plan.factors) if plan.design.subjects is not None else 0):
        kept, study = even_visits(plan.factors[number], plan.design), plan.study
        if not kept.all():
            dropped = [Dropped(study.ids[row], UNEVEN_VISITS) for row in np.flatnonzero(~kept)]
            study = replace(select(study, np.flatnonzero(kept)), dropped=(*study.dropped, *dropped))
            fewer = replace(draft(study, plan.settings), reductions=plan.reductions, caveats=plan.caveats)
            plan = _reduced(
                fewer, Loss.VISITS, len(dropped), Concern.UNEVEN_VISITS.about(samples=len(dropped))
            )
    return plan


def with_even_depth(plan: Plan) -> Plan:
    """With X's counts thinned, if their depth differs between samples that can swap labels."""
    x, design = plan.study.x, plan.design
    if x.depths is None or x.read is None or x.recipe is None or x.depths.max() > 2**53:
        return plan
    rng = np.random.default_rng([design.seed, 2])
    groups, depths = observed_cells(plan.factors)[1], x.depths
    if design.subjects is not None:
        within = numbered(zip(design.subjects.tolist(), design.stratum_codes.tolist(), strict=True))
        depths = evened(depths, groups, within, rng)
    depths = evened(depths, groups, design.stratum_codes, rng)
    if design.covariates is not None:
        # Groups that are even overall need not be so at each value of a covariate. One depth for all is.
        rest = np.exp(residuals(np.log(x.depths)[:, None], basis(design.covariates))[:, 0])
        if (depths < x.depths).any() or (evened(rest, groups, design.stratum_codes, rng) < rest).any():
            depths = np.minimum(x.depths, np.quantile(x.depths, COMMON_DEPTH))
    if (depths == x.depths).all():
        return plan
    order = np.argsort(x.read.features)  # so that the order of the columns changes nothing
    counts = thinned(x.read.values[:, order], depths / x.depths, rng)[:, np.argsort(order)]
    recipe = replace(x.recipe, reason=f"{x.recipe.reason}; thinned to equal depth")
    table = replace(prepare(replace(x.read, values=counts), plan.study.ids, recipe), depths=x.depths)
    lost = int(x.depths.sum() - np.nansum(counts))
    caveat = Concern.UNEVEN_DEPTH.about(share=lost / x.depths.sum())
    return _reduced(replace(plan, study=replace(plan.study, x=table)), Loss.DEPTH, lost, caveat)


def averaged(plan: Plan) -> Plan:
    """With a row for each subject and group. A mean of more samples is less noisy, so visits are evened."""
    plan = with_even_visits(plan)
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
    return _reduced(means, Loss.AVERAGING, design.size - rows.size, caveat)
