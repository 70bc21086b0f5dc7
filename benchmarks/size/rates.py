"""Rejection rates, and the bounds that they are held to."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from kerdaa_cli.analysis.power import analyse_draw

PERMUTATIONS = 199  # p can then equal 0.05 and 0.01 exactly


@dataclass
class Run:
    share: float = 1  # of the stated numbers of data sets
    misses: list = field(default_factory=list)

    def results(self, name, analyse, datasets):
        """What `analyse(rng, **settings)` gives for each data set. The name seeds them."""
        for number in range(max(round(datasets * self.share), 1)):
            rng = np.random.default_rng([zlib.crc32(name.encode()), number])
            yield analyse(rng, permutations=PERMUTATIONS, seed=int(rng.integers(2**32)), threads=1)

    def p_values(self, name, question, source, datasets, row=None, **options):
        """The overall p-values, or those of one row."""

        def analyse(rng, **settings):
            return analyse_draw(question, source(rng), **settings | options)

        results = self.results(name, analyse, datasets)
        return np.array([r.p_value if row is None else r.results[row]["p_value"] for r in results])

    def rate(self, name, p_values, alpha=0.05, low=0.0, high=1.0):
        """The share rejected, in bold if it is out of bounds."""
        rate = np.mean(p_values <= alpha)
        print(f"{name}: {rate:.2%} at {alpha}", flush=True)
        if low <= rate <= high:
            return f"{rate:.1%}"
        self.misses.append(f"{name}: {rate:.2%} at {alpha}")
        return f"**{rate:.1%}**"
