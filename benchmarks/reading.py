"""Time to read a table beside `pandas.read_csv`, and the memory that loading a cohort takes.

Run on Linux as `python -m benchmarks.reading`. Times are CPU seconds, the best of five. kerdaa's include the
checksum, the choice of layout and orientation, and the check of every cell, which pandas does not do.
"""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kerdaa_cli.data.frames import read_table
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study

KINDS = ("counts", "intensities")
TIMED = ((250, 12_000), (2_000, 12_000))
COHORTS = ((5_000, 12_000), (10_000, 2_500))
PEAK = """
import re, sys
import kerdaa_cli as kerdaa
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
kerdaa.inspect(x=[[1, 2], [3, 5]])
before = peak()
kerdaa.inspect(x=sys.argv[1])
print(peak() - before)
"""


def write(path: Path, kind: str, shape: tuple[int, int], samples_in: str = "rows") -> Path:
    rng = np.random.default_rng(0)
    names = [
        [f"{letter}{number}" for number in range(size)] for letter, size in zip("SF", shape, strict=True)
    ]
    corner, (rows, columns) = ("sample_id", names) if samples_in == "rows" else ("feature", names[::-1])
    with path.open("w") as file:
        print(corner, *columns, sep=",", file=file)
        for name in rows:
            values = rng.lognormal(5, 2, len(columns)).round(4)
            if kind == "counts":
                values = rng.poisson(values / 50) * (rng.random(len(columns)) < 0.4)
            print(name, ",".join(map(str, values.tolist())), sep=",", file=file)
    return path


def seconds(job: Callable[[], object], number: int = 1) -> float:
    return min(timeit.repeat(job, timer=time.process_time, repeat=5, number=number)) / number


def with_pandas(path: Path, samples_in: str) -> np.ndarray:
    frame = pd.read_csv(path, index_col=0)
    return (frame if samples_in == "rows" else frame.T).to_numpy(float)


def memory(path: Path) -> None:
    print("cells        samples  features  peak over the array's size")
    for kind in KINDS:
        for shape in COHORTS:
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK, write(path, kind, shape)]))
            print(f"{kind:12} {shape[0]:7,} {shape[1]:9,} {peak / (8 * shape[0] * shape[1]):5.1f}×")


def speed(path: Path) -> None:
    print(f"cells        samples  in       kerdaa  pandas {pd.__version__}")
    for shape in TIMED:
        for kind in KINDS:
            for samples_in in ("rows", "columns"):
                write(path, kind, shape, samples_in)
                ours, theirs = (
                    seconds(partial(read_table, path)),
                    seconds(partial(with_pandas, path, samples_in)),
                )
                print(f"{kind:12} {shape[0]:7,}  {samples_in:7} {ours:7.2f} {theirs:7.2f}")
    plain = seconds(partial(read_table, write(path, "intensities", TIMED[0])))
    path.write_text(path.read_text().replace(",", ";").replace(".", ","))
    print(f"semicolons and decimal commas: {seconds(partial(read_table, path)) / plain:.1f}× the time")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        memory(Path(folder, "table.csv"))
        speed(Path(folder, "table.csv"))
    x, y = np.random.default_rng(0).normal(size=(2, 200, 100))
    inputs = PairedInputs(x=x, y=y, group=np.arange(200) % 2, x_transform="none", y_transform="none")
    print(f"two 200 × 100 arrays and a group: {1000 * seconds(partial(load_study, inputs), 200):.2f} ms")


if __name__ == "__main__":
    main()
