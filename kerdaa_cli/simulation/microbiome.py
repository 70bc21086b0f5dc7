"""Sparse compositional counts and skewed metabolites, linked through two latent gradients."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from kerdaa_cli.simulation.coupling import CHANGE, DEPENDENCE, GROUPS, Layout, check_correlation, follow
from kerdaa_cli.simulation.model import Draw, Parameter, Scenario, Sizes, feature_count, group_codes

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
GRADIENT_SHARE = 0.6
LOG_ABUNDANCE_RANGE = 7
LOG_ABUNDANCE_SPREAD = 1.5
LOG_DEPTH_SPREAD = 0.3


def _responses(rng: np.random.Generator, gradients: np.ndarray, features: int) -> np.ndarray:
    """Standard normal features, each following its own direction in the plane of the gradients."""
    # Steps of the golden angle spread any number of directions evenly, and alike in every draw.
    angles = GOLDEN_ANGLE * np.arange(features)
    signal = gradients @ np.array([np.cos(angles), np.sin(angles)])
    return follow(signal, rng.standard_normal(signal.shape), np.sqrt(GRADIENT_SHARE))


def _lowest(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Whether each standard normal value falls in its feature's lowest share."""
    return values < np.array([NormalDist().inv_cdf(share) if share else -np.inf for share in shares])


def microbiome(
    rng: np.random.Generator,
    sizes: Sizes,
    effect: float,
    *,
    features: int,
    y_features: int,
    dependence: float,
    shift: float,
    depth: int,
    depth_ratio: float,
    zeros: float,
    y_zeros: float,
) -> Draw:
    layout = Layout(group_codes(sizes))
    gradients = layout.normal(rng, 2)
    y_gradients = follow(gradients, layout.normal(rng, 2), dependence + effect * layout.last)

    taxa = _responses(rng, gradients + shift * layout.last * [1, 0], features)
    rarity = np.linspace(0, 1, features)
    abundance = np.exp(LOG_ABUNDANCE_SPREAD * taxa - LOG_ABUNDANCE_RANGE * rarity)
    abundance[_lowest(taxa, zeros * np.sqrt(rarity))] = 0  # never the first taxon, so no sample is empty
    reads = rng.lognormal(np.log(depth * np.where(layout.last[:, 0], depth_ratio, 1)), LOG_DEPTH_SPREAD)
    counts = rng.multinomial(np.ceil(reads).astype(int), abundance / abundance.sum(axis=1, keepdims=True))

    metabolites = _responses(rng, y_gradients, y_features)
    levels = np.geomspace(1000, 1, y_features) * np.exp(metabolites)
    levels[_lowest(metabolites, np.full(y_features, y_zeros))] = 0
    return Draw(counts, levels, (layout.group,))


SCENARIOS = (
    Scenario(
        "microbiome",
        "Sparse compositional counts and skewed metabolites",
        "test",
        microbiome,
        replace(CHANGE, default=0.7),
        (
            GROUPS,
            feature_count(30, "taxa", low=5),
            feature_count(20, "metabolites", name="y_features"),
            replace(
                DEPENDENCE, default=0.2, meaning="correlation of the gradients behind taxa and metabolites"
            ),
            Parameter("shift", 0.0, "moves the last group's taxa along the first gradient", -10, 10),
            Parameter("depth", 10_000, "median number of reads", 10, 10**9),
            Parameter("depth_ratio", 1.0, "multiplies the last group's depth", 0.01, 100),
            Parameter("zeros", 0.5, "share of samples that lack the rarest taxon", 0, 0.99),
            Parameter("y_zeros", 0.0, "share of each metabolite that is below detection", 0, 0.99),
        ),
        samples=50,
        transform="auto",
        check=check_correlation,
    ),
)
