"""Study designs: the size with the design's option and without it, and the power with it."""

from functools import partial

from benchmarks.markdown import table
from benchmarks.size import sources
from benchmarks.size.sources import HE, KOSTIC, random_subjects, simulated

IGNORED = {"subject": None, "strata": None, "adjust": None}
NULLS = {"test": {"dependence": 0.4}, "hsic": {}, "ksample": {}}
EFFECTS = {"test": {"dependence": 0.1, "effect": 0.7}, "hsic": {"dependence": 0.4}, "ksample": {"shift": 0.5}}


def _wrapped(wrap, scenario, **fixed):
    return lambda **more: wrap(simulated(scenario, **fixed, **more))


UNEQUAL = {"visits": 1, "extra_visits": 5}
DESIGNS = {
    "`--subject`: 5/5 subjects, 6 samples each": partial(simulated, "subjects", samples=5, visits=6),
    "`--subject`: 20/20 subjects, 1 to 6 samples each": partial(simulated, "subjects", **UNEQUAL),
    "`--subject`: the same, 300 features": partial(simulated, "subjects", features=300, **UNEQUAL),
    "`--subject`: 40 subjects before and after": partial(simulated, "paired"),
    "`--subject`: 20/20 subjects, a second factor within them": partial(simulated, "mixed"),
    "`--strata`: shifted batches, split 10/30 and 30/10": partial(simulated, "batches"),
    "`--strata`: the same, one batch scaled by 3": _wrapped(sources.with_scaled_batch, "batches"),
    "`--subject --strata`: subjects in shifted batches": _wrapped(
        sources.with_subject_batches, "subjects", visits=2
    ),
    "`--adjust`: 3 covariates that track the group": partial(simulated, "covariates", tracking=1),
    "`--adjust`: the same, 300 features": partial(simulated, "covariates", tracking=1, features=300),
    "`--adjust`: the same, log-normal": partial(
        simulated, "covariates", tracking=1, features=300, margin="log-normal"
    ),
    "`--subject --adjust`: a covariate of the subjects": _wrapped(
        sources.with_subject_covariate, "subjects", visits=2
    ),
    "`--subject --adjust`: the same, 300 features": _wrapped(
        sources.with_subject_covariate, "subjects", visits=3, features=300
    ),
    "`--subject`: 12 subjects with 4 samples, 40 with 1": _wrapped(
        sources.with_single_controls, "subjects", samples=(12, 40)
    ),
    "`--strata`: 25 matched pairs": _wrapped(sources.as_matched_pairs, "paired", samples=25),
    "`--strata`: 30/30 from 2 and 8 sites, 150 features": _wrapped(
        sources.with_sites, "groups", samples=30, features=150
    ),
    "`--adjust`: the same sites": _wrapped(
        partial(sources.with_sites, adjusted=True), "groups", samples=30, features=150
    ),
}


def _by_question(cell, public=True):
    rows = [
        [name, *(cell(name, q, source(**NULLS[q]), source(**EFFECTS[q])) for q in NULLS)]
        for name, source in DESIGNS.items()
    ]
    for study in (HE, KOSTIC) if public else ():
        test, ksample = (
            cell(study, q, random_subjects(study), None, transform="auto") for q in ("test", "ksample")
        )
        rows.append(
            [f"`--subject`: random groups of the subjects of {study.partition('_')[0]}", test, "–", ksample]
        )
    return table(["Design", "`test`", "`hsic`", "`ksample`"], rows)


def designs(run):
    """In brackets is the rate without the design's options."""

    def cell(name, question, null, _, **options):
        name = f"{name} {question}"
        heeded = run.rate(name, run.p_values(name, question, null, 1000, **options), high=0.075)
        ignored = run.rate(f"{name}, ignored", run.p_values(name, question, null, 200, **options, **IGNORED))
        return f"{heeded} ({ignored})"

    return _by_question(cell)


def designs_power(run):
    def cell(name, question, _, effect):
        return run.rate(
            f"{name} {question}, power", run.p_values(f"{name} {question}", question, effect, 100)
        )

    return _by_question(cell, public=False)


def many_groups(run):
    rows = []
    for sizes in ((30, 30, 30), (8, 20, 50), (20, 20, 20, 20, 20)):
        name, made = (
            f"groups {sizes}",
            partial(simulated, "groups", samples=sizes, groups=len(sizes), features=20),
        )
        size = run.rate(name, run.p_values(name, "test", made(**NULLS["test"]), 1000), high=0.075)
        power = run.rate(f"{name}, power", run.p_values(name, "test", made(**EFFECTS["test"]), 100))
        rows.append(["/".join(map(str, sizes)), size, power])
    return table(["Samples", "True nulls rejected", "Power"], rows)
