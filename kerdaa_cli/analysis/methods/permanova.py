"""`--method permanova`."""

import math
from dataclasses import replace
from typing import Any

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.stats.dependence.partition import Share
from kerdaa_cli.stats.dependence.permanova import permanova

NAME = "permanova"


def compare(problem: Differences, findings: Findings) -> None:
    if problem.model.gradient:
        outcome = problem.trend()[0]
    else:
        between = problem.spread.between if problem.headline is problem.cells else None
        (outcome,) = problem.checked([replace(permanova(problem.headline, between), kernel="linear")])
    overall = problem.partition.share(problem.overall)
    findings.add(NAME, [replace(outcome, kernel="distance")], **_columns(overall))
    findings.add_effect(NAME, "r2", overall.r_squared)
    if overall.partial_r_squared and not math.isclose(overall.partial_r_squared, overall.r_squared):
        findings.add_effect(NAME, "partial_r2", overall.partial_r_squared)
    if not problem.pair and (problem.terms or problem.model.fixed):
        _add_table(problem, findings)


def _add_table(problem: Differences, findings: Findings) -> None:
    """The rows of adonis2: the terms, the covariates, the strata, the subjects and the residual."""
    model, partition, study = problem.model, problem.partition, problem.plan.study
    if not problem.terms:  # the one factor's test is the headline
        own = {"term": model.variables[0].name, "exchanged": problem.plan.exchange.brief}
        findings.rows.append(findings.rows[-1] | own)
    for term in problem.terms:
        tested = problem.tests.of_term(term)
        problem.add_source(NAME, term, tested, findings, **_columns(partition.share(term)))
    for name in (name for name in model.fixed if model.added(name).size):
        columns = _columns(partition.share(name)) | {"component": "covariate"}
        if study.strata and name == study.strata.name:  # nothing is exchanged between strata
            findings.add_untestable(NAME, term=name, **columns)
        else:
            problem.add_source(NAME, name, problem.tests.of_means(name), findings, **columns)
    subjects, residual = partition.remainder()
    if subjects and study.subject:
        findings.add_untestable(NAME, term=study.subject.name, component="covariate", **_columns(subjects))
    findings.add_untestable(NAME, term="residual", component="residual", **_columns(residual))


def _columns(share: Share) -> dict[str, Any]:
    columns = {key: value for key, value in share._asdict().items() if value is not None}
    return {"kernel": "distance", "statistic": columns.pop("f", None), **columns}
