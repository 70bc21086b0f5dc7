"""Each method beside the peers that are installed, on the same data and one thread."""

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from threadpoolctl import threadpool_limits

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.speed.set_up import set_up
from benchmarks.speed.timing import Data, cpu_seconds, data, in_r, short

RAW = {"x_transform": "none", "y_transform": "none", "threads": 1}


@dataclass(frozen=True)
class Peer:
    """`time` gives CPU seconds and a statistic, or None. `same` says whether that statistic is ours."""

    name: str
    time: Callable
    same: bool = True


def python(name, module, call, same=True):
    def time(made):
        try:
            library = import_module(module)
        except ImportError:
            return None
        few = slice(None, None, len(made.x) // 40)  # to compile what the peer compiles
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            call(
                library,
                replace(made, x=made.x[few, :5].copy(), y=made.y[few, :5].copy(), group=made.group[few]),
            )
            with threadpool_limits(1):  # now that the peer has loaded its own BLAS and OpenMP
                return cpu_seconds(lambda: call(library, made))

    return Peer(name, time, same)


def r(name, package, expression, same=True):
    return Peer(name, partial(in_r, expression, libraries=f"library({package})"), same)


def kerdaa_r(permutations, same):
    """KERDAA_R_SOURCE names kerDAA's source file, where the package itself is not installed."""
    source = os.environ.get("KERDAA_R_SOURCE")
    libraries = f'library(mvtnorm); source("{source}")' if source else "library(kerDAA)"
    call = f"kerdaa(x[g==0,], y[g==0,], x[g==1,], y[g==1,], {permutations})$stat_g"
    return Peer("kerDAA", partial(in_r, call, libraries=libraries), same)


def test(**options):
    return lambda d: kerdaa.differential_association(d.x, d.y, d.group, **RAW, **options)


def hsic(method, permutations=999):
    return lambda d: kerdaa.independence(d.x, d.y, method=method, permutations=permutations, **RAW)


def ksample(method, **options):
    options = {"permutations": 999, "x_transform": "none", "threads": 1, **options}
    return lambda d: kerdaa.ksample(d.x, d.group, method=method, **options)


def hyppo(test, same=False, **options):
    def call(library, d):
        return getattr(library, test)().test(d.x, d.y, reps=999, **options)[0]

    return python("hyppo", "hyppo.independence", call, same)


def scikit_bio(engine, metric="euclidean"):
    def call(library, d):
        distances = library.DistanceMatrix(squareform(pdist(d.x, metric)), validate=False)
        return library.permanova(distances, d.group, permutations=999, engine=engine)["test statistic"]

    return python(f"scikit-bio ({engine})", "skbio.stats.distance", call)


def permanova_peers(metric, vegan_name):
    vegan = r("vegan", "vegan", f'adonis2(x ~ g, method="{vegan_name}", permutations=999)$F[1]')
    return [scikit_bio("cython", metric), scikit_bio("numba", metric), vegan]


def _dcor(library, d):
    library.independence.distance_covariance_test(d.x, d.y, num_resamples=999)
    return library.u_distance_correlation_sqr(d.x, d.y)


def _skewed(n):
    made = data(n, 100)
    return replace(made, x=np.exp(made.x))


def _genera(n):
    """Reads drawn afresh from a public study's 499 genera, of which a sample has about 15%."""
    if "KERDAA_STUDIES" not in os.environ:
        return None
    file = Path(os.environ["KERDAA_STUDIES"], "KIM_ADENOMAS_2020", "genera.tsv")
    rng, shares = np.random.default_rng(n), pd.read_csv(file, sep="\t", index_col=0).to_numpy()
    chosen = shares[rng.integers(len(shares), size=n)]
    x = rng.multinomial(50_000, chosen / chosen.sum(axis=1, keepdims=True)) / 50_000
    return Data(x, x, np.arange(n) * 2 // n)


WIDE, USUAL = partial(data, p=500), partial(data, p=100)
THREE_TERMS = """{
    h <- factor(seq_along(g) %% 3)
    terms <- adonis2(x ~ g * h, method="bray", permutations=999, by="terms")
    weighted.mean(terms$F[1:3], terms$Df[1:3])
}"""
SCIPY_MGC = python("SciPy", "scipy.stats", lambda s, d: s.multiscale_graphcorr(d.x, d.y, reps=999).statistic)
SCIPY_ANOVA = python("SciPy", "scipy.stats", lambda s, d: s.f_oneway(*np.split(d.x, 2)).statistic[0])

# A name, our call, the data, the peers, and the target ratio at each N.
CONTESTS = [
    (
        "`song-wu`, moments",
        test(method="song-wu", permutations=0),
        WIDE,
        [kerdaa_r(1, True)],
        {200: 12, 1000: 40, 3000: 40},
    ),
    ("`test`, default", test(), WIDE, [kerdaa_r(9999, False)], {200: 5, 1000: 30}),
    (
        "`dcorr`",
        hsic("dcorr"),
        USUAL,
        [r("energy", "energy", "dcor.test(x, y, R=999)$statistic", False), python("dcor", "dcor", _dcor)],
        {200: 3, 1000: 25},
    ),
    (
        "`dcorr`, no permutations",
        hsic("dcorr", 0),
        USUAL,
        [hyppo("Dcorr", True, auto=True), r("energy", "energy", "dcorT.test(x, y)$estimate")],
        {200: 2, 1000: 2},
    ),
    (
        "`hsic`, both kernels to hyppo's one",
        hsic("hsic"),
        USUAL,
        [hyppo("Hsic", auto=False)],
        {200: 25, 1000: 25},
    ),
    (
        "k-sample `dcorr`",
        ksample("dcorr"),
        USUAL,
        [r("energy", "energy", "eqdist.etest(x, table(g), R=999)$statistic", False)],
        {200: 2, 1000: 10},
    ),
    (
        "`permanova`",
        ksample("permanova"),
        USUAL,
        permanova_peers("euclidean", "euclidean"),
        {200: 2, 1000: 2},
    ),
    (
        "`permanova`, Bray–Curtis",
        ksample("permanova", x_metric="bray-curtis"),
        _skewed,
        permanova_peers("braycurtis", "bray"),
        {200: 2, 1000: 2},
    ),
    (
        "`permanova`, Bray–Curtis, real genera",
        ksample("permanova", x_metric="bray-curtis"),
        _genera,
        permanova_peers("braycurtis", "bray"),
        {200: 2, 1000: 2},
    ),
    (
        "`permanova`, Bray–Curtis, three terms",
        lambda d: ksample("permanova", x_metric="bray-curtis")(
            replace(d, group=[d.group, np.arange(len(d.x)) % 3])
        ),
        _skewed,
        [r("vegan", "vegan", THREE_TERMS)],
        {200: 10, 1000: 10},
    ),
    (
        "`manova`",
        ksample("manova"),
        USUAL,
        [r("R", "stats", "summary(manova(x ~ g))$stats[1, 2]")],
        {200: 2, 1000: 2},
    ),
    ("`anova`", ksample("anova"), USUAL, [SCIPY_ANOVA], {200: 2, 1000: 2}),
    ("`mgc`", hsic("mgc"), USUAL, [SCIPY_MGC], {200: 5, 1000: 15}),
    (
        "`kmerf`, Y of one feature",
        hsic("kmerf"),
        partial(data, p=100, q=1),
        [hyppo("KMERF")],
        {200: 2, 1000: 2},
    ),
]


def peers(arguments):
    os.environ["NUMBA_NUM_THREADS"] = "1"
    described, rows = set_up(), []
    for name, ours, make, rivals, targets in CONTESTS:
        for n, target in targets.items():
            if n > arguments.largest or arguments.only not in name or not (made := make(n)):
                continue
            ours(make(200))
            seconds, result = cpu_seconds(partial(ours, made))
            times = {}
            for peer in rivals:
                if found := peer.time(made):
                    times[peer.name] = found[0]
                    if peer.same and not math.isclose(found[1], result.results[0]["statistic"], rel_tol=1e-6):
                        raise SystemExit(
                            f"{name} at N = {n}: {peer.name} gives {found[1]}, not {result.results[0]}"
                        )
            ratio = min(times.values(), default=math.nan) / seconds
            theirs = ", ".join(f"{peer} {short(time)}" for peer, time in times.items()) or "none installed"
            verdict = f"{short(ratio)}×" if ratio >= target else f"**{short(ratio)}×**"
            rows.append([name, f"{n:,}", short(seconds), theirs, verdict, f"{target}×"])
            print(*rows[-1], flush=True)
    return table(["Method", "N", "kerdaa", "Peers", "Ratio", "Target"], rows) + f"\n\n{described}"
