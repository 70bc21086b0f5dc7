"""What a plan does about cells that were not assayed, so that the gaps themselves are no finding."""

import math
from dataclasses import replace

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Loss, Plan, Reduction
from kerdaa_cli.plan.variables import FEWEST_FOR_ASSOCIATION, binned
from kerdaa_cli.stats.adjustment.gaps import even_gaps, patterns
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.permutation.design import members, numbered, observed_cells

ENOUGH_FOR_A_PAIR = 25  # samples a group, from which Fisher's z has about the same tail at every size
ENOUGH_ARRANGEMENTS = 10**4


def with_gaps(plan: Plan) -> Plan:
    """With the rows that lack each feature, once the gaps can no longer pass for a finding."""
    study = plan.study
    tables = {side: t for side, t in (("x", study.x), ("y", study.y)) if t and t.unmeasured is not None}
    if not tables:
        return plan
    masks = [table.unmeasured for table in tables.values() if table.unmeasured is not None]
    gaps = np.hstack(masks)
    if plan.averaging is not None:
        gaps = np.array([gaps[own].all(axis=0) for own in members(plan.averaging)])
    if plan.variables:
        plan, gaps = _evened(plan, gaps)
    else:
        plan = _stratified(plan, gaps)
    unmeasured = dict(zip(tables, np.hsplit(gaps, [masks[0].shape[1]]), strict=False))
    for side, mask in unmeasured.items():
        if mask.all():
            raise InputError(
                f"{tables[side].source.name}: no feature was measured in enough samples of every group.",
                "Compare groups that were assayed alike, with --levels or --where.",
            )
    return replace(plan, unmeasured=unmeasured)


def _evened(plan: Plan, gaps: np.ndarray) -> tuple[Plan, np.ndarray]:
    along = plan.study.along
    variables = (binned(along) if along and not v.levels else v for v in plan.variables)
    cells = observed_cells([variable.codes for variable in variables])[1]
    counts = one_hot(cells).T @ ~gaps
    scarce = (counts < np.minimum(np.bincount(cells), FEWEST_FOR_ASSOCIATION)[:, None]).any(axis=0)
    enough = ENOUGH_FOR_A_PAIR if all(method.pair_by_pair for method in plan.methods) else math.inf
    even = even_gaps(gaps | scarce, cells, enough, np.random.default_rng([plan.design.seed, 4]))
    if scarce.any():
        caveat = Concern.SCARCE_FEATURES.about(count=int(scarce.sum()), least=FEWEST_FOR_ASSOCIATION)
        plan = replace(plan, caveats=(*plan.caveats, caveat))
    if lost := int(even.sum() - (gaps | scarce).sum()):
        plan = plan.reduced(Reduction(Loss.GAPS, lost), Concern.UNEVEN_GAPS.about(cells=lost))
    return plan, even


def _stratified(plan: Plan, gaps: np.ndarray) -> Plan:
    """Samples are exchanged among those that lack the same panels, as far as that leaves enough to permute.

    Gaps that follow the visit would otherwise be associated with whatever else follows it.
    """
    design = plan.design
    needed = min(design.orders().shuffle.distinct, ENOUGH_ARRANGEMENTS)
    for rows, _ in sorted(patterns(gaps), key=lambda pattern: (-len(pattern[1]), pattern[0].tolist())):
        has = np.isin(np.arange(design.size), rows)
        strata = numbered(zip(design.stratum_codes.tolist(), has.tolist(), strict=True))
        # A class of a few samples would stay where it is, and so count for nothing.
        if design.stratum_codes.max() < strata.max() < design.size // (2 * FEWEST_FOR_ASSOCIATION):
            finer = replace(design, strata=strata)
            try:
                design = finer if finer.orders().shuffle.distinct >= needed else design
            except InputError:
                continue
    if design is plan.design:
        return plan
    return replace(plan, design=design, caveats=(*plan.caveats, Concern.GAP_CLASSES.about()))
