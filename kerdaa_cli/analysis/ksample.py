"""Does a table differ between groups?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.cores import on_threads
from kerdaa_cli.analysis.dependence_methods import K_SAMPLE, check
from kerdaa_cli.analysis.designs import (
    design_of,
    exchanged,
    points_of,
    require_groups,
    require_sizes,
    require_unconfounded,
)
from kerdaa_cli.analysis.findings import Findings, add_pairwise, group_cells
from kerdaa_cli.analysis.independence import require_samples
from kerdaa_cli.analysis.settings import Settings, settings
from kerdaa_cli.data.inputs import Inputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.study import Study
from kerdaa_cli.data.transforms import prepare
from kerdaa_cli.results import Result
from kerdaa_cli.stats.depth import depth_differs, thinned
from kerdaa_cli.stats.dispersion import dispersion
from kerdaa_cli.stats.pairing import Pairing

MIN_GROUP = 2


def ksample(
    x: Any = None,
    group: Any = None,
    *,
    method: str | Sequence[str] = "hsic",
    pairwise: bool = False,
    permutations: int = 9999,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Result:
    """Test whether X differs between groups, as `kerdaa ksample` does.

    `method` is "hsic", "dcorr", "mgc", "kmerf", "permanova", "manova" or "anova", or several of them.
    Several group columns give the multiway test. `options` are the fields of `kerdaa_cli.data.inputs.Inputs`.
    """
    chosen = settings(method, K_SAMPLE, permutations, seed)
    with on_threads(threads):
        study = load_study(Inputs(x=x, group=group, **options), composition="hellinger")
        require_groups(study)
        automatic = options.get("x_transform", "auto") == "auto"

        def prepared(part: Study) -> Study:
            return _with_even_depth(part, chosen.seed) if automatic else part

        whole = prepared(study)
        findings = _analyse(whole, chosen)
        if pairwise:
            add_pairwise(findings, study, lambda pair: _analyse(prepared(pair), chosen))
    return findings.result("ksample", whole, chosen, pairwise=pairwise)


def _with_even_depth(study: Study, seed: int) -> Study:
    """The study with its counts thinned, if their depth differs between the groups."""
    x = study.x
    if x.depths is None or x.read is None or x.recipe is None or x.depths.max() > 2**53:
        return study
    groups = list(group_cells(study).values())
    if not depth_differs(x.depths, groups):
        return study
    counts = thinned(x.read.values, groups, np.random.default_rng([seed, 2]))
    recipe = replace(x.recipe, reason=f"{x.recipe.reason}; thinned to equal depth")
    table = replace(prepare(replace(x.read, values=counts), study.ids, recipe), depths=x.depths)
    note = (
        "The groups differ in sequencing depth, which would pass for a difference in composition, so "
        f"{1 - np.nansum(counts) / x.depths.sum():.0%} of the reads were dropped at random to even it out. "
        f"--x-transform {x.transform} keeps them all."
    )
    return replace(study, x=table, notes=(*study.notes, note))


def _analyse(study: Study, chosen: Settings) -> Findings:
    for factor in study.groups:
        require_sizes(factor, factor.sizes, MIN_GROUP)
    require_samples(study)
    check(K_SAMPLE, study, chosen)
    require_unconfounded(study)
    factors = [factor.codes for factor in study.groups if len(factor.levels) > 1]
    pairing = Pairing(points_of(study.x), factors, design_of(study, chosen))
    draws, findings = pairing.draws, Findings()  # a design with nothing to permute is refused first
    for method in chosen.methods:
        K_SAMPLE[method].run(pairing, study, findings)
    _add_dispersion(pairing, study, chosen.methods[0], findings)
    findings.add_scheme(draws, exchanged(study))
    return findings


def _add_dispersion(pairing: Pairing, study: Study, method: str, findings: Findings) -> None:
    found = dispersion(pairing)
    findings.arrays["", "", "dispersion"] = found.distances
    if found.outcome:
        findings.add_row(method, found.outcome)
    else:
        findings.notes.append("Spread was not compared: the distances to the centroids do not vary.")
    for name, rows in group_cells(study).items():
        findings.add_effect(method, "distance_to_centroid", np.mean(found.distances[rows]), group=name)
