"""What a study's design means for a question: what is exchanged, and what is projected out."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.study import Covariate, Study
from kerdaa_cli.plan.catalogue import Question, Settings, Structure
from kerdaa_cli.plan.checks import structure_of
from kerdaa_cli.plan.decisions import Exchange, Plan, Projection
from kerdaa_cli.plan.variables import variables_of
from kerdaa_cli.stats.adjustment.curves import freedom_for, spline
from kerdaa_cli.stats.permutation.design import Design, constant_within, firsts
from kerdaa_cli.stats.permutation.terms import Term, Variable


def draft(study: Study, settings: Settings) -> Plan:
    """The plan that tests every sample and read as it stands."""
    structure = structure_of(study)
    design = Design(
        len(study.ids),
        settings.permutations,
        settings.seed,
        subjects=study.subject.codes if study.subject and Structure.SUBJECT in structure else None,
        strata=study.strata.codes if study.strata and Structure.STRATA in structure else None,
        # A matched set's own level would bias the covariates' slopes. A comparison of associations keeps it,
        # as centring a pair would make its two samples mirror images.
        centres_every_stratum=bool(study.covariates) and settings.question is not Question.CHANGE,
    )
    variables = variables_of(study, settings.question)
    covariates = list(study.covariates)
    if study.along and variables and not np.allclose(variables[-1].values, study.along.values, atol=0):
        # Within a bin, two features that both follow the gradient would be correlated.
        covariates.append(Covariate(study.along.name, study.along.values[:, None], categorical=False))
    numeric = [covariate for covariate in covariates if not covariate.categorical]
    freedom = 1 if settings.straight or not numeric else curve_freedom(study, covariates, design, variables)
    if covariates:
        design = replace(design, covariates=np.hstack([columns_of(c, freedom) for c in covariates]))
    centres = any(method.centres_strata for method in settings.methods)
    projection = Projection(
        tuple(covariate.name for covariate in covariates),
        tuple(covariate.name for covariate in numeric),
        freedom,
        0 if design.strata is None else int(design.strata.max()) + 1,
        len(design.centred_strata) if centres else 0,
    )
    # Under clr a zero becomes a measure of the sample's other features, so an absent taxon would have
    # correlations, and the same ones as every other absent taxon.
    tied = tuple(
        side for side, table in (("x", study.x), ("y", study.y)) if table and table.transform == "clr"
    )
    exchange = exchange_of(design, variables)
    return Plan(settings, settings.methods, study, design, variables, exchange, projection, tied_zeros=tied)


def columns_of(covariate: Covariate, freedom: int) -> np.ndarray:
    return covariate.columns if covariate.categorical else spline(covariate.columns[:, 0], freedom)


def curve_freedom(
    study: Study, covariates: list[Covariate], design: Design, variables: tuple[Variable, ...]
) -> int:
    numeric = [c.columns[:, 0] for c in covariates if not c.categorical]
    fixed = [c.columns for c in covariates if c.categorical] + design.fitted_strata()
    fixed += [Term().models(variables)[1]] if variables else []
    subjects, rows = design.subject_codes, np.arange(design.size)
    if all(constant_within(values, subjects).all() for values in numeric):
        rows = firsts(subjects)  # a subject's own level would pass for a bend in the curve
    tables = [table.values[rows] for table in (study.x, study.y) if table]
    return freedom_for([v[rows] for v in numeric], [c[rows] for c in fixed], tables, int(subjects.max()) + 1)


def exchange_of(design: Design, variables: tuple[Variable, ...]) -> Exchange:
    among, within = design.subjects is not None, False
    if design.subjects is not None and variables:
        fixed = np.array([constant_within(v.values, design.subjects) for v in variables])
        among, within = bool(fixed.any()), not fixed.all()
    return Exchange(bool(variables), among, within, design.strata is not None)
