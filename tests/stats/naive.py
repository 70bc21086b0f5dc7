"""The definitions, written out slowly, for the fast paths to be held to."""

from itertools import permutations

import numpy as np
from scipy.spatial.distance import pdist, squareform


def gaussian(x):
    squared = pdist(x, "sqeuclidean")
    s = np.median(squared) or np.median(squared[squared > 0])
    return np.exp(-squareform(squared) / (2 * s))


def double_centred(k):
    return k - k.mean(axis=0) - k.mean(axis=1, keepdims=True) + k.mean()


def u_centred(k):
    n, k = len(k), k - np.diag(np.diag(k))
    k = k - (k.sum(axis=0) + k.sum(axis=1, keepdims=True)) / (n - 2) + k.sum() / ((n - 1) * (n - 2))
    return k - np.diag(np.diag(k))


def block_centred(k, groups, own=u_centred):
    k = k.copy()
    for a in set(groups):
        for b in set(groups):
            block = np.ix_(groups == a, groups == b)
            k[block] = own(k[block]) if a == b else double_centred(k[block])
    return k


def normalised_hsic(k, l):
    k, l = u_centred(k), u_centred(l)
    return (k * l).sum() / np.sqrt((k * k).sum() * (l * l).sum())


def hsic(k, l, rows):
    block, g = np.ix_(rows, rows), len(rows)
    return (u_centred(k[block]) * u_centred(l[block])).sum() / (g * (g - 3))


def hsic_by_quadruples(k, l):
    terms = [k[i, j] * (l[i, j] + l[q, r] - 2 * l[i, q]) for i, j, q, r in permutations(range(len(k)), 4)]
    return np.mean(terms)


def pattern(k, l, a, b, observed):
    m, n, block = len(a), len(b), np.ix_(a, b)
    cross = (double_centred(k[block]) * double_centred(l[block])).sum() / ((m - 1) * (n - 1))
    squares = (k * l) ** 2
    noise = np.array(
        [
            2 * squares[np.ix_(a, a)].sum() / (m * (m - 1)) ** 2,
            2 * squares[np.ix_(b, b)].sum() / (n * (n - 1)) ** 2,
            4 * squares[block].sum() / (m * n) ** 2,
        ]
    )
    if observed:
        noise *= np.square([(m - 1) / (m - 3), (n - 1) / (n - 3), m * n / ((m - 1) * (n - 1))])
    return (hsic(k, l, a) + hsic(k, l, b) - 2 * cross) / np.sqrt(noise.sum())


def tables(seed, n, p=3, q=2):
    """Skewed, dependent tables."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return np.exp(x / 2), x[:, :1] + rng.normal(size=(n, q))
