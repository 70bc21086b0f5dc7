"""Rejection rates, and the bounds that they are held to."""

import zlib
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from joblib import Parallel, delayed

from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.runtime.process import own_process
from kerdaa_cli.runtime.work import spans

PERMUTATIONS = 199  # p can then equal 0.05 and 0.01 exactly
BATCH = 20  # data sets a task


_take_over = cache(own_process)  # once in each process


def _analysed(name, analyse, numbers):
    _take_over()
    found = []
    for number in range(numbers.start, numbers.stop):
        rng = np.random.default_rng([zlib.crc32(name.encode()), number])
        found.append(analyse(rng, permutations=PERMUTATIONS, seed=int(rng.integers(2**32)), threads=1))
    return found


@dataclass
class Run:
    share: float = 1  # of the stated numbers of data sets
    workers: int = 1  # processes
    misses: list = field(default_factory=list)

    def results(self, name, analyse, datasets):
        """What `analyse(rng, **settings)` gives for each data set. The name seeds them.

        Workers send each value back, so it should be a few numbers and not a whole result.
        """
        batches = spans(max(round(datasets * self.share), 1), BATCH)
        found = Parallel(self.workers)(delayed(_analysed)(name, analyse, numbers) for numbers in batches)
        return [value for batch in found for value in batch]

    def p_values(self, name, question, source, datasets, row=None, **options):
        """The overall p-values, or those of the first row with that component."""

        def analyse(rng, **settings):
            result = analyse_draw(question, source(rng), **settings | options)
            return (
                result.p_value
                if row is None
                else next(r["p_value"] for r in result.results if r["component"] == row)
            )

        return np.array(self.results(name, analyse, datasets))

    def components(self, name, analyse, datasets):
        """The overall p-values of the results that `analyse` gives, and each other row's by its name."""

        def p_values(rng, **settings):
            rows = analyse(rng, **settings).results
            return {f"{row['kernel']} {row['component']}": row["p_value"] for row in rows}

        found = self.results(name, p_values, datasets)
        parts = {part: np.array([one[part] for one in found]) for part in found[0]}
        return parts.pop("omnibus combined"), parts

    def rate(self, name, p_values, alpha=0.05, low=0.0, high=1.0):
        """The share rejected, in bold if it is out of bounds."""
        return self.share_of(f"{name}, at {alpha}", np.mean(p_values <= alpha), low, high)

    def share_of(self, name, rate, low=0.0, high=1.0):
        print(f"{name}: {rate:.2%}", flush=True)
        if low <= rate <= high:
            return f"{rate:.1%}"
        self.misses.append(f"{name}: {rate:.2%}")
        return f"**{rate:.1%}**"
