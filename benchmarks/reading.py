"""Time to read a 250 × 12,000 TSV beside `pandas.read_csv`, and how time and memory grow with the table.

Run as `python -m benchmarks.reading`. Times are CPU seconds, the best of five. kerdaa's include the
checksum, the choice of layout and orientation, and the check of every cell, which pandas does not do.
"""

import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kerdaa_cli.data.frames import read_table
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study

SAMPLES, FEATURES = 250, 12_000
ORIENTATIONS = ("rows", "columns")


def write(path: Path, kind: str, features: int, samples_in: str) -> Path:
    rng = np.random.default_rng(0)
    shape = (SAMPLES, features)
    values = rng.poisson(rng.lognormal(1, 2, shape)) * (rng.random(shape) < 0.4)
    if kind == "intensities":
        values = rng.lognormal(5, 2, shape).round(4)
    frame = pd.DataFrame(values, [f"S{i}" for i in range(SAMPLES)], [f"F{i}" for i in range(features)])
    frame = frame.rename_axis(index="sample_id", columns="feature")
    (frame if samples_in == "rows" else frame.T).to_csv(path, sep="\t")
    return path


def seconds(job: Callable[[], object], number: int = 1) -> float:
    return min(timeit.repeat(job, timer=time.process_time, repeat=5, number=number)) / number


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    print(f"pandas {pd.__version__}; growth is from a tenth of the features")
    print("cells        samples in  kerdaa  pandas  speed-up  time growth  memory growth")
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("counts", "intensities"):
            for samples_in in ORIENTATIONS:
                large = write(Path(folder, "large.tsv"), kind, FEATURES, samples_in)
                small = write(Path(folder, "small.tsv"), kind, FEATURES // 10, samples_in)
                whole, tenth = partial(read_table, large), partial(read_table, small)
                ours, theirs = seconds(whole), seconds(partial(pd.read_csv, large, sep="\t", index_col=0))
                print(
                    f"{kind:12} {samples_in:10} {ours:7.3f} {theirs:7.3f} {theirs / ours:8.1f}×"
                    f" {ours / seconds(tenth):11.1f}× {peak_bytes(whole) / peak_bytes(tenth):13.1f}×"
                )
    x, y = np.random.default_rng(0).normal(size=(2, 200, 100))
    inputs = PairedInputs(x=x, y=y, group=np.arange(200) % 2, x_transform="none", y_transform="none")
    print(f"two 200 × 100 arrays and a group: {1000 * seconds(partial(load_study, inputs), 200):.2f} ms")


if __name__ == "__main__":
    main()
