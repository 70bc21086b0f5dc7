"""Factorial and gradient studies for `kerdaa ksample`.

A layout is a function from a random generator to the sample columns, as keywords of `kerdaa.ksample`. A
source is one that gives a table as well.
"""

import numpy as np
import pandas

import kerdaa_cli as kerdaa

STRONG = 2  # standard deviations of a real term's effect on each feature, where the noise has 1
DRIFT = 0.7  # the correlation of a subject's successive samples, beyond its own level
TERMS = ("a", "b", "a:b")


def crossed(sizes):
    """Independent samples, with that many in each cell."""

    def layout(rng):
        a, b = np.repeat(np.argwhere(sizes), np.ravel(sizes), axis=0).T
        return {"group": {"a": a, "b": b}}

    return layout


def followed(sizes, visits, missing=(0, 0)):
    """Subjects in two arms, each of which misses its share of the visits."""

    def layout(rng):
        subject, visit = np.divmod(np.arange(sum(sizes) * visits), visits)
        arm = (subject >= sizes[0]) * 1
        kept = rng.random(len(arm)) >= np.array(missing)[arm]
        return {"group": {"a": arm[kept], "b": visit[kept]}, "subject": subject[kept]}

    return layout


def crossover(rng):
    """Each of 8 subjects has two replicates in all six cells."""
    subject, cell = np.divmod(np.arange(8 * 12), 12)
    return {"group": {"a": cell % 6 // 3, "b": cell % 3}, "subject": subject}


def in_batches(layout):
    """With three batches, and a covariate that tracks the first factor."""

    def batched(rng):
        columns = layout(rng)
        a = columns["group"]["a"]
        units = columns.get("subject", np.arange(len(a)))
        return columns | {"strata": units % 3, "adjust": rng.normal(size=units.max() + 1)[units] + a}

    return batched


def noise(rng, columns, scale, features, skewed):
    """Of mean 0. Subjects have levels of their own, and near samples are more alike.

    Strata and covariates have real effects.
    """

    def draw(rows):
        z = rng.normal(size=(rows, features))
        return (np.exp(z) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e) if skewed else z

    x = draw(len(scale))
    if (subject := columns.get("subject")) is not None:
        for row in np.flatnonzero(np.diff(subject) == 0):
            x[row + 1] = DRIFT * x[row] + np.sqrt(1 - DRIFT**2) * x[row + 1]
        x += 1.5 * draw(subject.max() + 1)[subject]
    x *= scale[:, None]
    if (strata := columns.get("strata")) is not None:
        x += STRONG * rng.normal(size=(strata.max() + 1, features))[strata]
    if (covariate := columns.get("adjust")) is not None:
        x += covariate[:, None] * rng.normal(size=features)
    return x


def beyond_main_effects(effect, columns):
    """What is left of an effect once the factors, the strata and the covariate's cubic are fitted."""
    factors = [*columns["group"].values(), columns.get("strata", np.zeros(len(effect), int))]
    model = [np.eye(codes.max() + 1)[codes] for codes in factors]
    model = np.column_stack([*model, np.vander(columns.get("adjust", np.zeros(len(effect))), 4)])
    return effect - model @ np.linalg.lstsq(model, effect)[0]


def without_term(layout, term, features, skewed):
    """That term is null, and the others are strong. The spread follows each factor that is real."""

    def source(rng):
        columns = layout(rng)
        a, b = columns["group"].values()
        codes = {"a": a, "b": b, "a:b": a * (b.max() + 1) + b}
        effects = {t: STRONG * rng.normal(size=(c.max() + 1, features))[c] for t, c in codes.items()}
        effects["a:b"] = beyond_main_effects(effects["a:b"], columns)
        if "subject" in columns and np.ptp(np.bincount(columns["subject"])):
            del effects["a:b"]  # it would no longer average to 0 once the visits are evened
        scale = np.ones(len(a))
        for name in {"a", "b"} - {term}:
            scale *= 2 ** (1 - codes[name] / codes[name].max())
        mean = sum(effect for name, effect in effects.items() if name != term)
        return mean + noise(rng, columns, scale, features, skewed), columns

    return source


def analyse(source, rng, **options):
    x, columns = source(rng)
    sheet = {**columns.get("group", {}), **{k: v for k, v in columns.items() if k != "group"}}
    named = {key: list(columns[key]) if key == "group" else key for key in columns}
    return kerdaa.ksample(x, metadata=pandas.DataFrame(sheet), **named, **{"x_transform": "none", **options})


FACTORIAL = {
    "2 by 3, cells of 4 to 20": crossed([[4, 8, 12], [20, 6, 10]]),
    "2 by 2, 3 replicates": crossed([[3, 3], [3, 3]]),
    "`--subject`: 6/18 subjects, 3 visits": followed((6, 18), 3),
    "`--subject`: 12/20 subjects, who miss 30% and 10% of 4 visits": followed((12, 20), 4, (0.3, 0.1)),
    "`--subject`: 10/10 subjects, 6 visits": followed((10, 10), 6),
    "`--subject`: both factors within 8 subjects": crossover,
    "`--strata --adjust`: 2 by 3, cells of 6 to 20": in_batches(crossed([[6, 9, 12], [20, 6, 10]])),
    "`--subject --strata --adjust`: 12/18 subjects, 3 visits": in_batches(followed((12, 18), 3)),
}


def without_effects(layout):
    def source(rng):
        columns = layout(rng)
        return noise(rng, columns, np.ones(len(columns["group"]["a"])), 20, skewed=False), columns

    return source


def one_factor(layout, keep="a"):
    def reduced(rng):
        columns = layout(rng)
        return columns | {"group": {keep: columns["group"][keep]}}

    return reduced


def matched(rng):
    strata, a = np.divmod(np.arange(40), 2)
    return {"group": {"a": a}, "strata": strata}


def spread_alone(layout, features, skewed, shift=0):
    """The first group varies three times as much as the last."""

    def source(rng):
        columns = layout(rng)
        first = next(iter(columns["group"].values()))
        x = noise(rng, columns, 3 ** (1 - first / first.max()), features, skewed)
        return x + shift * (first == 0)[:, None], columns

    return source


UNEQUAL = {
    "5/30 samples": one_factor(crossed([[5], [30]])),
    "10/40 samples": one_factor(crossed([[10], [40]])),
    "40/10 samples": one_factor(crossed([[40], [10]])),
    "4/8/20 samples": one_factor(crossed([[4], [8], [20]])),
    "50/450 samples": one_factor(crossed([[50], [450]])),
    "2 by 3, cells of 4 to 20": FACTORIAL["2 by 3, cells of 4 to 20"],
    "`--subject`: 6/18 subjects, 3 visits": one_factor(followed((6, 18), 3)),
    "`--subject`: 15 subjects before and after, a fifth missing": one_factor(
        followed((7, 8), 2, (0.2, 0.2)), "b"
    ),
    "`--strata`: 20 matched pairs": matched,
    "`--strata --adjust`: 12/36 samples": in_batches(one_factor(crossed([[12], [36]]))),
}


def gradient(samples, skewed=False):
    return lambda rng: {"along": rng.lognormal(size=samples) if skewed else rng.random(samples)}


def doses(rng):
    return {"along": np.repeat([0.0, 1, 2, 3], [20, 10, 8, 6])}


def ageing(rng):
    """Subjects enter at different ages, and miss a fifth of their visits."""
    columns = followed((10, 10), 5, (0.2, 0.2))(rng)
    return {
        "along": columns["group"]["b"] + 2 * rng.random(20)[columns["subject"]],
        "subject": columns["subject"],
    }


def followed_longer(rng):
    """Each subject has one value, and 1 to 6 samples as that rises."""
    values = rng.random(30)
    subject = np.repeat(np.arange(30), 1 + (6 * values).astype(int))
    return {"along": values[subject], "subject": subject}


def with_nuisance(rng):
    along = rng.random(60)
    return {
        "along": along,
        "strata": (along + rng.random(60) > 1) * 1,
        "adjust": 2 * along + rng.normal(size=60),
    }


def beside_groups(layout):
    """The second group lies further along the gradient."""

    def grouped(rng):
        columns = layout(rng)
        units = columns.get("subject", np.arange(len(columns["along"])))
        a = (units % 3 > 0) * 1
        return columns | {"group": {"a": a}, "along": columns["along"] + a * columns["along"].std()}

    return grouped


def along_gradient(layout, features, skewed, *, slope=0, curve=0, shift=0, widening=4):
    """Every feature's spread grows `widening` times along the gradient. Its mean changes only if asked."""

    def source(rng):
        columns = layout(rng)
        along = columns["along"]
        place = (along - along.min()) / np.ptp(along)
        x = noise(rng, columns, widening ** (np.argsort(np.argsort(along)) / len(along)), features, skewed)
        x += np.outer(slope * place + curve * np.sin(4 * place), rng.normal(size=features))
        if shift:
            x += shift * np.outer(columns["group"]["a"], rng.normal(size=features))
        return x, columns

    return source


GRADIENTS = {
    "15 samples": gradient(15),
    "60 samples": gradient(60),
    "60 samples, a skewed gradient": gradient(60, skewed=True),
    "400 samples": gradient(400),
    "4 ordered levels of 20 to 6 samples": doses,
    "`--subject`: age within 20 subjects": ageing,
    "`--subject`: 30 subjects with one value each, and more visits as it rises": followed_longer,
    "`--strata --adjust`: both track the gradient": with_nuisance,
}
# For each term of a group beside a gradient, the effects that are real while it is null.
BESIDE = {
    "a": {"slope": 8, "curve": 8},
    "along": {"shift": 8},
    "a:along": {"slope": 8, "curve": 8, "shift": 8},
}


def deeper_along(layout):
    """Near-identical communities, whose depth varies and grows tenfold along the gradient."""

    def source(rng):
        columns = layout(rng)
        along = columns["along"]
        depths = 1000 * 10 ** ((along - along.min()) / np.ptp(along)) * rng.lognormal(0, 0.4, len(along))
        shares = rng.dirichlet(5000 * rng.dirichlet(np.full(100, 0.5)) + 1e-3, len(along))
        return rng.multinomial(depths.astype(int), shares), columns

    return source


def split_at_median(source):
    def split(rng):
        x, columns = source(rng)
        along = columns.pop("along")
        return x, columns | {"group": {"a": (along > np.median(along)) * 1}}

    return split
