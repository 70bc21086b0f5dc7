"""`--method calibrated`: the default test's rows, each group's association, and what changed."""

from itertools import islice, takewhile

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.results import ALPHA, ChangeView
from kerdaa_cli.rows import ChangeRow
from kerdaa_cli.stats.adjustment.partial_ranks import spearman
from kerdaa_cli.stats.differential.calibrated import Calibrated, calibrated, normal_limit
from kerdaa_cli.stats.differential.naming import Change, changes, correlations
from kerdaa_cli.stats.differential.normal_fit import NORMAL
from kerdaa_cli.stats.differential.strength import Strength
from kerdaa_cli.stats.permutation.pvalues import Outcome
from kerdaa_cli.stats.permutation.terms import Term

NAME = "calibrated"
Z_95 = NORMAL.inv_cdf(0.975)
MOST_CHANGES = 50  # for each term
LEADING = 5  # changes and pairs, which are listed whatever their p-values
VIEWED = 12  # of each table's leading features are kept for figures


def run(c: Comparison, plan: Plan, findings: Findings) -> None:
    terms = [Term(), *plan.terms] if len(plan.terms) > 1 else plan.terms or [Term()]
    x, y, contrasts = c.scores("x"), c.scores("y"), c.alignment.contrasts(*terms)
    if not plan.design.permutations:
        outcomes, strength = normal_limit(x, y, c.alignment, contrasts)
        findings.add(NAME, outcomes)
        findings.caveats.append(Concern.STRENGTH_ALONE.about())
        _add_associations(c, strength, findings)
        return
    test = calibrated(x, y, c.alignment, contrasts)
    findings.add(NAME, test.outcomes(0))
    findings.arrays["", NAME, "omnibus"] = np.asarray(test.outcomes(0)[-1].null)
    _add_associations(c, test.strengths["gaussian"], findings)
    for place, term in enumerate(terms):
        outcomes = test.outcomes(place)
        if place:
            findings.add_row(NAME, outcomes[-1])
        rows = _changes(c, test, place, outcomes, findings)
        for row in (findings.rows[-1], *rows) if term.members else ():
            row["term"] = term.name(plan.variables)
        findings.changes += rows
    _add_leading(c, test, findings)


def _add_associations(c: Comparison, strength: Strength, findings: Findings) -> None:
    for level, estimate, error in zip(c.levels, *strength.associations(), strict=True):
        estimate, lower, upper = np.clip(estimate + Z_95 * error * np.array([0, -1, 1]), -1, 1).tolist()
        findings.add_effect(
            NAME, "association", estimate, kernel="gaussian", group=level, lower=lower, upper=upper
        )


def _changes(
    c: Comparison, test: Calibrated, term: int, outcomes: list[Outcome], findings: Findings
) -> list[ChangeRow]:
    """Nothing is named unless the omnibus finds a change. Then something always is, if only the whole."""
    overall, strength = outcomes[-1].p_value, outcomes[0]
    if overall > ALPHA:
        return []
    passing = takewhile(lambda change: change.p_familywise <= ALPHA, changes(test, term))
    rows = [
        _row(c, change._replace(p_familywise=max(change.p_familywise, overall)))
        for change in islice(passing, MOST_CHANGES)
    ]
    if rows:
        return rows
    effects = [effect for effect in findings.effects if effect["measure"] == "association"]
    links, lower, upper = ({e["group"]: e[key] for e in effects} for key in ("estimate", "lower", "upper"))
    whole = ChangeRow(
        x_features=[],
        y_features=[],
        links=links,
        lower=lower,
        upper=upper,
        statistic=strength.statistic,
        p_familywise=overall,
    )
    return [whole]


def _row(c: Comparison, change: Change) -> ChangeRow:
    (r,), (errors,) = correlations(change.x.scores[None], change.y.scores[None], c.groups, c.plan.design)
    if len(change.x.columns) == len(change.y.columns) == 1:  # as `pairs` gives it
        (r,) = spearman(c.rankable("x"), c.rankable("y"), change.x.columns, change.y.columns, c.groups)
    fisher = np.arctanh(r.clip(-0.9999, 0.9999))
    links, lower, upper = (
        dict(zip(c.levels, values.tolist(), strict=True))
        for values in (
            r,
            np.minimum(np.tanh(fisher - Z_95 * errors), r),
            np.maximum(np.tanh(fisher + Z_95 * errors), r),
        )
    )
    return ChangeRow(
        x_features=[c.names("x")[column] for column in change.x.columns],
        y_features=[c.names("y")[column] for column in change.y.columns],
        links=links,
        lower=lower,
        upper=upper,
        statistic=change.statistic,
        p_familywise=change.p_familywise,
    )


def _add_leading(c: Comparison, test: Calibrated, findings: Findings) -> None:
    """The clearest changes and pairs of features, whether or not they pass, and what figures need of them."""
    leading = list(islice(changes(test, 0), LEADING))
    findings.diagnostics["leading_changes"] = [_row(c, change) for change in leading]
    findings.scores = [ChangeView(change.x.scores, change.y.scores, c.groups) for change in leading]
    (x, y), (i, j) = (side.columns for side in test.sides), test.screened[:2]
    z = test.pair_family.influence.observed(test.contrasts, c.groups[None])[test.contrasts.rows[0], 0]
    sizes = np.linalg.norm(z, axis=0)
    single = np.flatnonzero((i < len(x.features)) & (j < len(y.features)))
    top = single[np.argsort(-sizes[single], kind="stable")[:LEADING]]
    i, j = x.scores.columns[x.features[i[top]]], y.scores.columns[y.features[j[top]]]
    found = zip(
        i, j, spearman(c.rankable("x"), c.rankable("y"), i, j, c.groups).tolist(), sizes[top], strict=True
    )
    findings.diagnostics["leading_pairs"] = [
        {
            "x_feature": c.names("x")[first],
            "y_feature": c.names("y")[second],
            "correlations": dict(zip(c.levels, r, strict=True)),
            "statistic": float(size),
        }
        for first, second, r, size in found
    ]
