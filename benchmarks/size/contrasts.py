"""Two factors and a gradient in `kerdaa test`."""

import numpy as np
import pandas

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.size.traps import AS_GIVEN, FEATURES

TERMS = ("diet", "visit", "diet:visit")
# For each term, the correlation in each cell when the others are real and strong, and this one is not.
OTHERS = {"diet": [[0, 0.8], [0, 0.8]], "visit": [[0, 0], [0.8, 0.8]], "diet:visit": [[0, 0.4], [0.4, 0.8]]}
LAYOUTS = {
    "Cells of 40, 15, 20 and 45 samples": ([[40, 15], [20, 45]], False),
    "Cells of 50, 50, 12 and 12 samples": ([[50, 50], [12, 12]], False),
    "22 and 35 subjects, some without the second visit": ([[22, 20], [35, 30]], True),
}


def _linked(rng, rho, subjects):
    x, noise = rng.normal(size=(2, len(rho), FEATURES))
    if subjects is not None:
        x, noise = ([x, noise] + rng.normal(size=(2, subjects.max() + 1, FEATURES))[:, subjects]) / np.sqrt(2)
    return x, rho[:, None] * x + np.sqrt(1 - rho[:, None] ** 2) * noise


def change_terms(run):
    def rate(name, sizes, repeated, term):
        cells = np.repeat(np.argwhere(np.ones_like(sizes)), np.ravel(sizes), axis=0)
        subjects = np.concatenate(
            [np.arange(n) + diet * sizes[0][0] for diet, own in enumerate(sizes) for n in own]
        )
        subjects = subjects if repeated else None

        def analyse(rng, **settings):
            x, y = _linked(rng, np.array(OTHERS[term])[tuple(cells.T)], subjects)
            group = pandas.DataFrame(cells, columns=TERMS[:2])
            tables = x + cells[:, :1], y * (1 + cells[:, 1:])
            result = kerdaa.differential_association(*tables, group, subject=subjects, **AS_GIVEN, **settings)
            return next(row["p_value"] for row in result.results if row.get("term") == term)

        return run.rate(f"{name}, {term}", np.array(run.results(f"{name} {term}", analyse, 1000)), high=0.075)

    rows = [[name, *(rate(name, *layout, term) for term in TERMS)] for name, layout in LAYOUTS.items()]
    return table(["Design", *(f"`{term}`" for term in TERMS)], rows)


def change_along(run):
    """Every feature's mean and spread change along the gradient. Its correlation stays, or rises steadily."""

    def rate(name, samples, visits, slope, *, split=False):
        subjects = np.arange(samples) // visits if visits > 1 else None

        def analyse(rng, **settings):
            age = rng.random(samples)
            x, y = (
                values * np.exp(np.outer(age, rng.normal(size=FEATURES)))
                + np.outer(bend, 3 * rng.normal(size=FEATURES))
                for values, bend in zip(
                    _linked(rng, 0.5 + slope * (age - 0.5), subjects), (np.sin(3 * age), age**2), strict=True
                )
            )
            asked = {"group": age > np.median(age), "adjust": age} if split else {"along": age}
            return kerdaa.differential_association(
                x, y, subject=subjects, **asked, **AS_GIVEN, **settings
            ).p_value

        p_values = np.array(run.results(f"{name} {slope}", analyse, 1000))
        return run.rate(f"{name}, slope {slope}, split {split}", p_values, high=1 if slope else 0.075)

    studies = {
        "60 samples": (60, 1, 0.4),
        "200 samples": (200, 1, 0.17),
        "40 subjects, 4 samples each": (160, 4, 0.25),
    }
    rows = [
        [
            name,
            rate(name, n, visits, 0),
            rate(name, n, visits, slope),
            rate(name, n, visits, slope, split=True),
        ]
        for name, (n, visits, slope) in studies.items()
    ]
    return table(
        ["Study", "True nulls rejected", "A steady change found", "Found by a split at the median"], rows
    )
