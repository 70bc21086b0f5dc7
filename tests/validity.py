"""Whether the p-values of true nulls are too small."""

import numpy as np
from scipy.stats import binom

NULLS = 100  # data sets
LEVELS = (0.05, 0.2, 0.5)  # a biased test shows most clearly at the wider levels, where counts are larger


def assert_valid(p_values):
    """A valid test passes each level in all but one run of a thousand: 13 of 100 at 0.05, and 33 at 0.2."""
    p = np.fromiter(p_values, float)
    for level in LEVELS:
        rejected = np.count_nonzero(p <= level)
        assert rejected <= binom.ppf(0.999, len(p), level), f"{rejected} of {len(p)} at {level}"
