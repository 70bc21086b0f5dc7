"""Each method of `kerdaa hsic` and `kerdaa ksample`."""

from typing import get_args

from benchmarks.markdown import table
from benchmarks.size.sources import (
    KIM,
    deeper_afterwards,
    deeper_in_a_batch,
    half_as_deep,
    one_community,
    simulated,
)
from kerdaa_cli.plan.catalogue import HsicMethod, KsampleMethod

MARGINS = ("normal", "tied", "zero-heavy")
SLOW = ("mgc", "kmerf")
BOUNDS = {2000: {"low": 0.035, "high": 0.065}, 500: {"low": 0.025, "high": 0.075}}
DESIGN = {"high": 0.075}


def methods(run):
    def row(question, label, **options):
        datasets = 500 if options["method"] in SLOW else 2000
        cells = []
        for margin in MARGINS:
            name = f"{question} {label} {margin}"
            source = simulated("groups", samples=(20, 60), features=5, margin=margin)
            cells.append(
                run.rate(name, run.p_values(name, question, source, datasets, **options), **BOUNDS[datasets])
            )
        return [f"`{question}`", label, *cells]

    rows = []
    for question, known in (("hsic", get_args(HsicMethod)), ("ksample", get_args(KsampleMethod))):
        rows += [row(question, f"`{m}`", method=m, row="dependence" if m == "anova" else None) for m in known]
        rows += [row(question, f"`{m}`, Pearson III", method=m, permutations=0) for m in ("hsic", "dcorr")]
    rows.append(row("ksample", "dispersion", method="dcorr", row="dispersion"))
    return table(["Command", "Method", *MARGINS], rows)


def depth(run):
    sources = {
        "`microbiome` scenario, 300 taxa, 1,000 reads": simulated(
            "microbiome", features=300, depth=1000, depth_ratio=2
        ),
        f"random groups of {KIM}": half_as_deep(KIM, 50),
        "near-identical communities, 100 taxa, 5,000 reads": one_community,
        "`--subject`: before and after": deeper_afterwards,
        "`--strata`: a batch five times as deep that tracks the group": deeper_in_a_batch("strata"),
        "`--adjust`: the same batch": deeper_in_a_batch("adjust"),
    }
    rows = [
        [
            name,
            run.rate(
                name,
                run.p_values(name, "ksample", source, 2000, transform="auto"),
                **(DESIGN if name.startswith("`--") else BOUNDS[2000]),
            ),
            *(
                run.rate(f"{name}, {t}", run.p_values(name, "ksample", source, 1000, transform=t), **DESIGN)
                for t in ("hellinger", "clr")
            ),
            run.rate(
                f"{name}, kept", run.p_values(name, "ksample", source, 500, transform="auto", keep_reads=True)
            ),
        ]
        for name, source in sources.items()
    ]
    return table(
        ["Same composition, unequal depth", "Default", "`hellinger`", "`clr`", "With `--keep-reads`"], rows
    )
