"""What a page adds to an analysis of 2,000 samples, in CPU seconds and bytes."""

import subprocess
import sys
import time

import numpy as np

import kerdaa_cli as kerdaa

ROW = np.arange(2000)
RNG = np.random.default_rng(0)
GRADIENT = RNG.normal(size=(len(ROW), 1))


def table(features):
    return GRADIENT + RNG.normal(size=(len(ROW), features))


CASES = {
    "test": lambda: kerdaa.differential_association(table(200), table(200), ROW % 2, permutations=999),
    "test, 12,000 features": lambda: kerdaa.differential_association(
        table(12_000), table(500), ROW % 2, permutations=0
    ),
    "test, 6 groups pairwise, 3 methods": lambda: kerdaa.differential_association(
        table(50),
        table(50),
        ROW % 6,
        pairwise=True,
        method=["calibrated", "song-wu", "dcoxs"],
        permutations=19,
    ),
    "hsic with mgc": lambda: kerdaa.independence(
        table(20), table(20), method=["hsic", "mgc"], permutations=3
    ),
    "ksample, 12,000 features, 20 groups": lambda: kerdaa.ksample(
        table(12_000), ROW % 20, method="anova", permutations=0
    ),
    "pairs": lambda: kerdaa.pairs(table(30), table(30), ROW % 2, permutations=19),
}


def measure(case):
    result = CASES[case]()
    start = time.process_time()
    from kerdaa_cli.report.page import to_html

    size = len(to_html(result, ""))
    print(f"| {case} | {time.process_time() - start:.1f} | {size / 1000:.0f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:
        for name in CASES:  # a process each, so that every one pays for importing matplotlib
            subprocess.run([sys.executable, "-m", "benchmarks.pages", name], check=True)
