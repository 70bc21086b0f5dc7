"""The table of terms, the location row and `--along` in `kerdaa ksample`: the tables of docs/ksample.md."""

import numpy as np

from benchmarks.markdown import table
from benchmarks.size.layouts import (
    BESIDE,
    FACTORIAL,
    GRADIENTS,
    TERMS,
    UNEQUAL,
    ageing,
    along_gradient,
    analyse,
    beside_groups,
    deeper_along,
    gradient,
    split_at_median,
    spread_alone,
    without_effects,
    without_term,
)

DATASETS, BOUND = 1000, 0.075
KINDS = {"20 normal features": (20, False), "200 skewed features": (200, True)}


def rates(run, name, source, rows, datasets=DATASETS, high=BOUND, **options):
    """The share rejected in each of some rows, which are given by their fields."""

    def p_values(rng, **settings):
        result = analyse(source, rng, **options | settings)
        return [_p_value(result, row) for row in rows]

    p = np.array(run.results(name, p_values, datasets))
    return [run.rate(f"{name}, {row}", column, high=high) for row, column in zip(rows, p.T, strict=True)]


def _p_value(result, fields):
    if not fields:
        return result.p_value
    return next(row["p_value"] for row in result.results if fields.items() <= row.items())


def terms(run):
    """The default method, `dcorr` and `permanova` share their tests of terms."""

    def cell(name, layout, term):
        sources = {f"{name}, {kind}": without_term(layout, term, *KINDS[kind]) for kind in KINDS}
        found = (rates(run, key, sources[key], [{"term": term}], method="permanova")[0] for key in sources)
        return ", ".join(found)

    rows = [
        [
            name,
            *(cell(f"{name}, {t}", layout, t) for t in TERMS),
            *rates(run, name, without_effects(layout), [{}]),
        ]
        for name, layout in FACTORIAL.items()
    ]
    return table(["Design", *(f"`{term}`" for term in TERMS), "Headline"], rows)


def location(run):
    row, rows = {"component": "location"}, []
    for name, layout in UNEQUAL.items():
        sizes = [
            rates(run, f"{name}, {kind}", spread_alone(layout, *KINDS[kind]), [row], method="permanova")[0]
            for kind in KINDS
        ]
        plain = rates(
            run, f"{name}, headline", spread_alone(layout, 20, False), [{}], 200, 1, method="permanova"
        )
        power = rates(
            run, f"{name}, power", spread_alone(layout, 20, False, 1), [row], 200, 1, method="permanova"
        )
        rows.append([name, *sizes, *plain, *power])
    return table(["Design", *KINDS, "`permanova` itself", "Power"], rows)


def along(run):
    methods = ("hsic", "permanova")

    def cell(name, layout, term="along", **effects):
        rows = [{"method": method, "term": term} for method in methods]
        sources = {f"{name}, {kind}": along_gradient(layout, *KINDS[kind], **effects) for kind in KINDS}
        return [", ".join(rates(run, key, sources[key], rows, method=methods)) for key in sources]

    rows = [[name, *cell(name, layout)] for name, layout in GRADIENTS.items()]
    for design, layout in (("60 samples", gradient(60)), ("`--subject`", ageing)):
        for term, effects in BESIDE.items():
            name = f"{design}, beside `--group a`: `{term}`"
            rows.append([name, *cell(name, beside_groups(layout), term, **effects)])
    return table(["Design", *KINDS], rows)


def depth_along(run):
    rows = []
    for name in ("60 samples", "4 ordered levels of 20 to 6 samples", "`--subject`: age within 20 subjects"):
        source, label = deeper_along(GRADIENTS[name]), f"depth, {name}"
        evened = [rates(run, f"{label}, {t}", source, [{}], x_transform=t)[0] for t in ("auto", "clr")]
        rows.append(
            [name, *evened, *rates(run, label, source, [{}], 200, 1, x_transform="auto", keep_reads=True)]
        )
    return table(["Design", "Default", "`clr`", "`--keep-reads`"], rows)


def trend_power(run):
    """The same data sets for each test, with one spread throughout."""
    cases = {
        "a steady change, 40 samples": along_gradient(gradient(40), 20, False, slope=0.45, widening=1),
        "the same, 200 skewed features": along_gradient(gradient(40), 200, True, slope=0.25, widening=1),
        "the same, a skewed gradient": along_gradient(gradient(40, True), 20, False, slope=0.7, widening=1),
        "the same, age within 20 subjects": along_gradient(ageing, 20, False, slope=0.4, widening=1),
        "a rise and a fall, 40 samples": along_gradient(
            gradient(40), 20, False, slope=0.35, curve=0.4, widening=1
        ),
    }
    rows = []
    for name, source in cases.items():
        found = (
            rates(run, name, each, [{}], 500, 1, method=method)[0]
            for method in ("hsic", "permanova")
            for each in (source, split_at_median(source))
        )
        rows.append([name, *found])
    return table(
        ["Change", "Default, `--along`", "Split at the median", "`permanova`, `--along`", "Split"], rows
    )
