"""A study whose groups were measured alike, and the account of what was given up for that."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.analysis.checks import design_of
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.settings import Settings
from kerdaa_cli.data.preparation.transforms import prepare
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Dropped, Study
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.thinning import even_visits, evened, thinned
from kerdaa_cli.stats.permutation.design import numbered, observed_cells

COMMON_DEPTH = 0.1  # a quantile
UNEVEN_VISITS = "the groups differ in the number of samples a subject"


def with_even_visits(study: Study, chosen: Settings, findings: Findings) -> Study:
    """The study without some samples, if one group's subjects have more than another's."""
    for number in range(len(study.groups) if study.subject else 0):
        kept = even_visits(study.groups[number].codes, design_of(study, chosen))
        if not kept.all():
            dropped = [
                Dropped(study.ids[row], f"at random, as {UNEVEN_VISITS}") for row in np.flatnonzero(~kept)
            ]
            study = replace(select(study, np.flatnonzero(kept)), dropped=(*study.dropped, *dropped))
            findings.add_reduction("visits", len(dropped))
            findings.notes.append(
                f"{len(dropped):,} samples were left out at random, because {UNEVEN_VISITS}, "
                "which would pass for a difference between them."
            )
    return study


def with_even_depth(study: Study, chosen: Settings, findings: Findings) -> Study:
    """The study with its counts thinned, if their depth differs between samples that can swap labels."""
    x = study.x
    if x.depths is None or x.read is None or x.recipe is None or x.depths.max() > 2**53:
        return study
    design, rng = design_of(study, chosen), np.random.default_rng([chosen.seed, 2])
    groups, depths = observed_cells([factor.codes for factor in study.groups])[1], x.depths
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
        return study
    order = np.argsort(x.read.features)  # so that the order of the columns changes nothing
    counts = thinned(x.read.values[:, order], depths / x.depths, rng)[:, np.argsort(order)]
    recipe = replace(x.recipe, reason=f"{x.recipe.reason}; thinned to equal depth")
    table = replace(prepare(replace(x.read, values=counts), study.ids, recipe), depths=x.depths)
    lost = int(x.depths.sum() - np.nansum(counts))
    findings.add_reduction("depth", lost)
    findings.notes.append(
        "The groups differ in sequencing depth, which would pass for a difference in composition, so "
        f"{lost / x.depths.sum():.0%} of the reads were dropped at random to even it out. "
        f"--x-transform {x.transform} keeps them all."
    )
    return replace(study, x=table)
