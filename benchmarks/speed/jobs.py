"""Every command and method as a command line, and the files that it reads."""

import sys
from pathlib import Path
from typing import get_args

import pandas as pd

from benchmarks.speed.timing import data
from kerdaa_cli.plan.catalogue import HsicMethod, KsampleMethod, TestMethod

KERDAA = [sys.executable, "-m", "kerdaa_cli"]
PERMUTATIONS = 999
JOBS = [
    *(("test", method) for method in get_args(TestMethod)),
    *(("hsic", method) for method in get_args(HsicMethod)),
    *(("ksample", method) for method in get_args(KsampleMethod)),
    *((command, "") for command in ("qq", "pairs", "scan")),
]


def write_study(folder, n, p, q, csv_cells=5e6):
    """CSV, or Parquet above that many cells. The metadata has a group, an age and two visits a subject."""
    made, files = data(n, p, q), {}
    metadata = {"group": made.group, "age": data(n, 1).x[:, 0], "visitor": [f"v{i // 2}" for i in range(n)]}
    frames = {
        "x": pd.DataFrame(made.x).add_prefix("x"),
        "y": pd.DataFrame(made.y).add_prefix("y"),
        "metadata": pd.DataFrame(metadata),
    }
    for name, frame in frames.items():
        frame, small = frame.rename(index="s{:05}".format).rename_axis("id"), frame.size <= csv_cells
        files[name] = Path(folder, f"{name}.{'csv' if small else 'parquet'}")
        frame.to_csv(files[name], float_format="%.5f") if small else frame.to_parquet(files[name])
    return files


def words(command, method, files, threads, permutations=PERMUTATIONS):
    options = {**files, "group": "group", "method": method, "permutations": permutations, "threads": threads}
    unused = {"hsic": "group", "ksample": "y"}.get(command)
    return [
        command,
        *(f"--{name}={value}" for name, value in options.items() if name != unused and value != ""),
    ]
