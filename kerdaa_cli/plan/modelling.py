"""The linear model that `ksample` fits to a plan's rows."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.study import Covariate
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.drafting import columns_of, curve_freedom
from kerdaa_cli.stats.dependence.linear_model import Model

LEAST_RESIDUAL = 1 / 4  # of the samples: with fewer degrees of freedom, most cells hold a single sample


def model_of(plan: Plan) -> Model:
    """With every interaction, if the cells have enough replicates to tell one from noise."""
    study, design = plan.study, plan.design
    fixed = {c.name: columns_of(c, plan.projection.curve_freedom) for c in study.covariates}
    if study.strata and (strata := design.fitted_strata()):
        fixed[study.strata.name] = np.hstack([fixed.get(study.strata.name, strata[0][:, :0]), *strata])
    model = Model(plan.variables, fixed)
    if len(plan.variables) > 1 and Model(plan.variables).full.shape[1] > (1 - LEAST_RESIDUAL) * design.size:
        model = replace(model, additive=True)
    if study.along and not plan.settings.straight:
        gradient = Covariate(study.along.name, study.along.values[:, None], categorical=False)
        freedom = curve_freedom(study, [*study.covariates, gradient], design, plan.variables)
        model = replace(model, bends=[columns_of(gradient, freedom)])
    return model
