"""The 20 dependence functions of Vogelstein and others (2019), and their rotated three-sample form.

Each function gives n rows of X, which has p features, and of Y. κ scales the noise, and w = (1, 1/2, …, 1/p).
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from kerdaa_cli.simulation.model import (
    Draw,
    Parameter,
    Scenario,
    Sizes,
    effect_parameter,
    feature_count,
    group_codes,
)

Tables = tuple[np.ndarray, np.ndarray]
Shape = Callable[[Generator, int, int, float], Tables]


def _weighted(x: np.ndarray) -> np.ndarray:
    """wᵀx for each row, as a column."""
    return x @ (1 / np.arange(1, x.shape[1] + 1))[:, None]


def _curve(f: Callable[[np.ndarray], np.ndarray], spread: float, low: float = -1, high: float = 1) -> Shape:
    """Uniform X, and Y = f(wᵀX) + spread·κ·ε."""

    def shape(rng: Generator, n: int, p: int, kappa: float) -> Tables:
        x = rng.uniform(low, high, (n, p))
        return x, rng.normal(f(_weighted(x)), spread * kappa)

    return shape


def _joint_normal(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    """Every X–Y covariance is 1/(2p). Given X, Y has lost a variance of 1/4 along (1, …, 1) alone."""
    x, e = rng.standard_normal((2, n, p))
    variance = 1 + kappa / 2
    along = e.mean(axis=1, keepdims=True)
    residual = np.sqrt(variance) * (e - along) + np.sqrt(variance - 1 / 4) * along
    return x, x.mean(axis=1, keepdims=True) / 2 + residual


def _step(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x = rng.uniform(-1, 1, (n, p))
    return x, (_weighted(x) > 0) + rng.standard_normal((n, 1))


def _w_shape(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x, u = rng.uniform(-1, 1, (2, n, p))
    return x, rng.normal(4 * ((_weighted(x) ** 2 - 1 / 2) ** 2 + _weighted(u) / 500), kappa / 2)


def _sphere(angles: np.ndarray) -> np.ndarray:
    """Column d is sin(a[d+1])·cos(a[1])⋯cos(a[d]); the last has no sine."""
    x = np.cumprod(np.cos(angles), axis=1)
    x[:, :-1] *= np.sin(angles[:, 1:])
    return x


def _spiral(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    u = rng.uniform(0, 5, (n, 1))
    return u * _sphere(np.repeat(np.pi * u, p, axis=1)), rng.normal(u * np.sin(np.pi * u), 0.4 * p)


def _bernoulli(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x = rng.normal(rng.integers(2, size=(n, p)), 0.5)
    return x, rng.normal(rng.choice([-1, 1], (n, 1)) * _weighted(x), 0.5)


def _logarithmic(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x = rng.standard_normal((n, p))
    return x, rng.normal(2 * np.log2(np.abs(x)), 3 * kappa)


def _sine(rng: Generator, n: int, p: int, kappa: float, *, theta: float, spread: float) -> Tables:
    x = rng.normal(rng.uniform(-1, 1, (n, 1)), 0.02 * p, (n, p))
    return x, np.sin(theta * x) + rng.normal(0, spread * kappa, (n, 1))


def _square(rng: Generator, n: int, p: int, kappa: float, *, theta: float) -> Tables:
    u, v = rng.uniform(-1, 1, (2, n, 1))
    x = rng.normal(u * np.cos(theta) + v * np.sin(theta), 0.05 * p, (n, p))
    return x, np.repeat(v * np.cos(theta) - u * np.sin(theta), p, axis=1)


def _two_parabolas(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x = rng.uniform(-1, 1, (n, p))
    return x, (_weighted(x) ** 2 + 2 * kappa * rng.random((n, 1))) * rng.choice([-0.5, 0.5], (n, 1))


def _ellipse(rng: Generator, n: int, p: int, kappa: float, *, radius: float) -> Tables:
    angles = rng.uniform(-np.pi, np.pi, (n, p))
    return radius * rng.normal(_sphere(angles), 0.4), np.sin(angles[:, :1])


def _multiplicative(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x, u = rng.standard_normal((2, n, p))
    return x, u * x


def _independent(rng: Generator, n: int, p: int, kappa: float) -> Tables:
    x, y = rng.normal(rng.choice([-1, 1], (2, n, p)), 1 / 3)
    return x, y


SHAPES: dict[str, Shape] = {
    "linear": _curve(lambda t: t, 1),
    "exponential": _curve(np.exp, 10, 0, 3),
    "cubic": _curve(lambda t: np.polyval([128, 48, -12, 0], t - 1 / 3), 80),
    "joint-normal": _joint_normal,
    "step": _step,
    "quadratic": _curve(np.square, 0.5),
    "w-shape": _w_shape,
    "spiral": _spiral,
    "bernoulli": _bernoulli,
    "logarithmic": _logarithmic,
    "fourth-root": _curve(lambda t: np.abs(t) ** 0.25, 0.25),
    "sine-4pi": partial(_sine, theta=4 * np.pi, spread=1),
    "sine-16pi": partial(_sine, theta=16 * np.pi, spread=0.5),
    "square": partial(_square, theta=-np.pi / 8),
    "two-parabolas": _two_parabolas,
    "circle": partial(_ellipse, radius=1),
    "ellipse": partial(_ellipse, radius=5),
    "diamond": partial(_square, theta=-np.pi / 4),
    "multiplicative": _multiplicative,
    "independent": _independent,
}


def dependent(
    rng: Generator, sizes: Sizes, effect: float, *, shape: str, features: int, noise: float
) -> Draw:
    """Each sample keeps its own Y with probability `effect`, and otherwise gets that of a fresh draw."""
    n = sizes[0]
    x, y = SHAPES[shape](rng, 2 * n, features, noise)
    return Draw(x[:n], np.where(rng.random((n, 1)) < effect, y[:n], y[n:]))


def rotated(rng: Generator, sizes: Sizes, effect: float, *, shape: str, features: int, noise: float) -> Draw:
    """Independent samples of (X, Y), their first and last column turned by 0, +`effect` and −`effect`°."""
    group = group_codes(sizes)
    points = np.hstack(SHAPES[shape](rng, len(group), features, noise))
    turned = (points[:, 0] + 1j * points[:, -1]) * np.exp(1j * np.radians([0, effect, -effect]))[group]
    points[:, 0], points[:, -1] = turned.real, turned.imag
    return Draw(points, factors=(group,))


_PARAMETERS = (
    Parameter("shape", "linear", "the dependence function", choices=tuple(SHAPES)),
    feature_count(1, "p, the dimension of the function's X"),
    Parameter("noise", 1.0, "κ, published as 1 in one dimension and 0 in more"),
)

SCENARIOS = (
    Scenario(
        "function",
        "One of 20 dependence functions, with no groups",
        "hsic",
        dependent,
        effect_parameter(1, "share of samples whose Y belongs to their X", 0, 1),
        _PARAMETERS,
        groups=1,
    ),
    Scenario(
        "rotated",
        "Three samples of a dependence function, two of them rotated",
        "ksample",
        rotated,
        effect_parameter(90, "angle in degrees: B turns one way and C the other", 0, 360),
        _PARAMETERS,
        groups=3,
    ),
)
