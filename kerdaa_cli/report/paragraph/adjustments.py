"""What a plan does about the design, in the sentences of a methods section."""

from kerdaa_cli.plan.catalogue import Question
from kerdaa_cli.plan.decisions import Loss, Plan
from kerdaa_cli.report.text import joined
from kerdaa_cli.stats.adjustment.curves import CUBIC
from kerdaa_cli.stats.permutation.design import FITTED_STRATUM


def reduced(plan: Plan) -> list[str]:
    made = {reduction.kind for tested in plan.tested for reduction in tested.reductions}
    return [kind.value for kind in Loss if kind in made]


def projected(plan: Plan) -> list[str]:
    covariates, curves, freedom, strata, centred = plan.projection
    sentences = []
    if covariates:
        target = "X and of the group labels" if plan.question is Question.DIFFERENCE else "both tables"
        sentences.append(f"We projected {joined(covariates)} out of {target} by least squares.")
    if curves:
        shapes = {1: "a straight line", 2: "a parabola", CUBIC: "a cubic polynomial"}
        shape = shapes.get(freedom, f"a cubic spline with {freedom} degrees of freedom")
        sentences.append(
            f"The effect of {'each of ' if len(curves) > 1 else ''}{joined(curves)} was {shape}."
        )
    if strata and plan.study.strata:
        if centred == strata:
            means = "we subtracted the mean of each one"
        elif centred:
            means = (
                f"we subtracted the means of the {centred:,} that had {FITTED_STRATUM} or more independent "
                "samples"
            )
        else:
            means = "their means were left in"
        sentences.append(f"The strata were the {strata:,} levels of {plan.study.strata.name}, and {means}.")
    return sentences
