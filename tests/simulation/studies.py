"""The scenarios that make their own data, and a stand-in for the real study that the others start from."""

import numpy as np

import kerdaa_cli as kerdaa
from kerdaa_cli.simulation.scenarios import SCENARIOS

SYNTHETIC = [name for name, scenario in SCENARIOS.items() if scenario.adapt is None]


def linked(samples=60, **values):
    """Counts and metabolites with zeros, equally linked in two groups of this size."""
    values = {"effect": 0, "dependence": 0.9, "y_zeros": 0.1, **values}
    return kerdaa.simulate("microbiome", samples=samples, **values)


def spearman(a, b):
    """Each column of one DataFrame against each of another."""
    return np.corrcoef(a.rank().T, b.rank().T)[: a.shape[1], a.shape[1] :]
