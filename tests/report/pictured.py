"""Small results of every kind that a page or a figure has to show."""

from functools import cache

import numpy as np
import pandas
from scipy.spatial.distance import pdist, squareform

import kerdaa_cli as kerdaa

LABELS = ("<script>", "$x$", "β-alanine", "_hidden", "乳酸", "a\x1b[31mb")
AS_SHOWN = (*LABELS[:-1], "a\\x1b[31mb")
N = 72
ROW = np.arange(N)
TWO, THREE = np.array(["A", "B"])[ROW % 2], np.array(["A", "B", "C"])[ROW % 3]
FEW = {"permutations": 99}


def tables(p=6):
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(N, 1))
    return latent + rng.normal(size=(N, p)), latent * (1 - 2 * (ROW[:, None] % 2)) + rng.normal(size=(N, p))


X, Y = tables()
NAMED_X, NAMED_Y = (pandas.DataFrame(table, columns=LABELS) for table in (X, Y))
NAMED_GROUPS = np.array(LABELS)[ROW % len(LABELS)]
DISTANCES = squareform(pdist(X, "cityblock"))
COUNTS = np.random.default_rng(1).poisson(np.exp(X)) + (ROW[:, None] % 6 == np.arange(6))
AGE = np.random.default_rng(2).normal(size=N)
EVERY_DIFFERENTIAL = ["calibrated", "song-wu", "dcoxs"]


def differential(*data, **options):
    return lambda: kerdaa.differential_association(*data, **FEW | options)


def hsic(*data, **options):
    return lambda: kerdaa.independence(*data, **FEW | options)


def ksample(*data, **options):
    return lambda: kerdaa.ksample(*data, **FEW | options)


# Each case, and the number of panels in each of its figures.
CASES = {
    "test": (differential(X, Y, TWO), [2, 1, 1, 2]),
    "test, every method": (differential(X, Y, TWO, method=EVERY_DIFFERENTIAL), [2, 1, 2, 4]),
    "test, dcoxs": (differential(X, Y, TWO, method="dcoxs"), [2, 1, 1]),
    "test, no permutations": (differential(X, Y, TWO, permutations=0), [2, 1]),
    "test, three groups": (differential(X, Y, THREE, levels="C,A,B"), [3, 1, 3]),
    "test, pairwise song-wu": (differential(X, Y, THREE, method="song-wu", pairwise=True), [3, 4, 6]),
    "test, labels": (differential(NAMED_X, NAMED_Y, NAMED_GROUPS, levels=LABELS), [6, 1, 3]),
    "test, one feature": (differential(X[:, :1], Y[:, :1], TWO), [2, 1, 1, 2]),
    "test, distances": (differential(None, Y, TWO, x_distances=DISTANCES), [2, 1, 1, 2]),
    "test, exact": (
        differential(X[:30], Y[:30], TWO[:30], subject=ROW[:30] % 10, permutations=999),
        [2, 1, 1, 2],
    ),
    "test, adjusted": (differential(X, Y, TWO, strata=ROW // 24, adjust=AGE), [2, 1, 1, 2]),
    "hsic": (hsic(X, Y), [2, 1]),
    "hsic, no permutations": (hsic(X, Y, permutations=0), [1]),
    "hsic, labels": (hsic(NAMED_X, NAMED_Y, method=["dcorr", "mgc", "kmerf"]), [3, 1, 1, 1]),
    "hsic, by group": (hsic(X, Y, TWO, method=["hsic", "mgc"]), [6, 2, 2]),
    "ksample": (ksample(COUNTS, TWO, method="permanova", x_metric="bray-curtis"), [2]),
    "ksample, labels": (ksample(NAMED_X, NAMED_GROUPS, method="anova", permutations=0), [2, 1]),
    "ksample, multiway": (ksample(X, [TWO, THREE], method=["hsic", "mgc"]), [2, 1]),
    "ksample, pairwise": (ksample(X, THREE, pairwise=True, adjust=AGE), [2]),
    "ksample, many groups": (ksample(X, ROW % 24), [2]),
    "ksample, one feature": (ksample(X[:, :1], TWO, method="anova"), [2]),
    "qq": (lambda: kerdaa.qq(X, Y, TWO, **FEW), [4]),
    "pairs, labels": (lambda: kerdaa.pairs(NAMED_X, NAMED_Y, TWO, **FEW), [1, 4]),
    "pairs, one pair": (lambda: kerdaa.pairs(X[:, :1], Y[:, :1], TWO, **FEW), [1, 1]),
    "pairs, averaged": (lambda: kerdaa.pairs(X, Y, TWO, subject=ROW % 24, adjust=AGE, **FEW), [1, 4]),
    "scan, labels": (lambda: kerdaa.scan(NAMED_X, NAMED_Y, TWO, **FEW), [1]),
    "scan, no groups": (lambda: kerdaa.scan(*tables(20), by="x", **FEW), [2]),
    "inspect": (lambda: kerdaa.inspect(X, Y, TWO), []),
    "power": (
        lambda: kerdaa.power(
            "song-wu-normal", samples="10,12,14", effect="0,0.5", method="song-wu", datasets=4
        ),
        [2],
    ),
    "power, unequal": (
        lambda: kerdaa.power("song-wu-normal", samples="8/12,10", method="song-wu", datasets=4),
        [1],
    ),
}


@cache
def result_of(case):
    return CASES[case][0]()
