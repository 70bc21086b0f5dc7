"""The sentences for `ksample`."""

from kerdaa_cli.plan.catalogue import CAUCHY
from kerdaa_cli.report.paragraph.applied import RANKED_SUM, applied, pairwise
from kerdaa_cli.report.summaries.common import plan_of, study_of
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result


def of_ksample(result: Result) -> list[str]:
    plan, study = plan_of(result), study_of(result)
    questions = ["X differs between groups"] if study.groups else []
    if study.along:
        questions.append(f"the mean of X changes along {study.along.name}")
    sentences = applied(result, f"whether {' or '.join(questions)}", trend=bool(study.along))
    if not study.along and any(method.uses_labels for method in plan.settings.methods):
        sentences.append(
            "A measure of dependence compares groups by testing X against their one-hot labels "
            "(Panda et al., 2025)."
        )
    sentences += _terms(result)
    if having(result.results, component="location"):
        subject = "Each test of the mean" if study.along else "The test for a shift of the centroids"
        flips = "changed the signs of the units' residuals (Wu, 1986)"
        if having(result.results, component="location", p_source="pearson3"):
            flips = "used the moments of that under random signs of the units' residuals"
        sentences.append(
            f"{subject} took the sum of squares less each independent unit's product with itself, and "
            f"{flips}, which allows for unequal spreads."
        )
    for row in having(result.results, component="dispersion")[:1]:
        source = "the F distribution" if row["p_source"] == "f" else "permutations"
        sentences.append(
            "Dispersion was compared by an analysis of variance of the distances to the group centroids "
            f"(Anderson, 2006), corrected for group size, with a p-value from {source}."
        )
    return sentences + pairwise(result)


def _terms(result: Result) -> list[str]:
    plan, rows = plan_of(result), [row for row in result.results if "term" in row]
    sentences = []
    if having(result.results, kernel="quadratic"):
        rule = RANKED_SUM if plan.design.permutations else CAUCHY
        sentences.append(f"The gradient was tested as a straight line and as a parabola, combined by {rule}.")
    if len(plan.variables) > 1 and rows:
        sentences.append("Each term was adjusted for all others that do not contain it (type II).")
    if len(plan.variables) > 1 and not plan.exchange.signs and any("exchanged" in row for row in rows):
        sentences.append(
            "A main effect's sum of squares was ranked among permutations of its labels within the levels of "
            "the other factors, among subjects or within them as the factor varied. Interactions were tested "
            "as shifts of the centroids."
        )
        if plan.exchange.within_subjects:
            sentences.append(
                "Where labels moved among three or more visits of a subject, the p-value was raised to that "
                "from changing the signs of whole subjects' residuals, unless that was at its smallest."
            )
    return sentences
