"""The targets that have no peer: start-up, designs, use of the processor, many tests, and memory."""

import math
import shutil
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.speed.jobs import KERDAA, words, write_study
from benchmarks.speed.timing import cpu_seconds, data, process, short
from kerdaa_cli.runtime.cores import granted_cores
from kerdaa_cli.stats.geometry.triangle import SIDE

EXAMPLE = Path(__file__).parents[2] / "example_data"
TEST = ["test", "--x", EXAMPLE / "taxa.csv", "--y", EXAMPLE / "metab.csv", "--group", "arm"]


def start_up(arguments):
    program = shutil.which("kerdaa", path=Path(sys.executable).parent)
    with TemporaryDirectory() as folder:
        runs = {
            "`kerdaa --help`": (["--help"], "0.25"),
            "`kerdaa test` on the example": (TEST, "1"),
            "the same with `--out report.html`": ([*TEST, "--out", Path(folder, "report.html")], "2 more"),
            "`kerdaa simulate microbiome`": (
                ["simulate", "microbiome", "--overwrite", "--out-dir", folder],
                "",
            ),
            "`kerdaa power song-wu-normal --method song-wu`": (
                ["power", "song-wu-normal", "--method", "song-wu"],
                "",
            ),
            "`kerdaa inspect` on the example": (["inspect", *TEST[1:]], ""),
        }
        rows = [
            [name, short(np.median([process([program, *line])[2] for _ in range(5)])), target]
            for name, (line, target) in runs.items()
        ]
    return table(["Whole process", "Seconds", "Target"], rows)


def design_cost(arguments):
    rows = []
    for n in (200, 1000):
        d, place = data(n, 100), np.arange(n)
        designs = {
            "subject": {"subject": place // 2},
            "paired": {"subject": place % (n // 2)},
            "strata": {"strata": place % 4},
            "adjust": {"adjust": data(n, 3).x},
        }
        calls = {
            "test": partial(kerdaa.differential_association, d.x, d.y, d.group),
            "hsic": partial(kerdaa.independence, d.x, d.y),
            "ksample": partial(kerdaa.ksample, d.x, d.group),
        }
        for name, call in calls.items():
            plain, *others = (cpu_seconds(partial(call, threads=1, **o))[0] for o in ({}, *designs.values()))
            rows.append([f"`{name}`", f"{n:,}", short(plain), *(f"{other / plain:.2f}×" for other in others)])
    return table(
        ["Command", "N", "Plain", "`--subject`", "`--subject`, paired", "`--strata`", "`--adjust`"], rows
    )


def arithmetic(arguments):
    """Operations in the matrix products alone, over the time of the whole call."""
    n, b, d = 2000, 9999, data(2000, 50)
    square = np.ones((n, n), np.float32)
    with threadpool_limits(1):
        rate = 2 * n**3 / cpu_seconds(lambda: square @ square)[0]
    triangle = (1 + SIDE / n) / 2
    loops = {
        "`test`": (
            kerdaa.differential_association,
            (d.y, d.group),
            {},
            2 * (6 + triangle) * n + 50 * 50 + 200,
        ),
        "`test --method song-wu`": (
            kerdaa.differential_association,
            (d.y, d.group),
            {"method": "song-wu"},
            2 * triangle * n,
        ),
        "`hsic`": (kerdaa.independence, (d.y,), {}, n),
        "`ksample`": (kerdaa.ksample, (d.group,), {}, 2 * triangle * n + 100),
    }
    rows = []
    for name, (function, others, options, width) in loops.items():
        seconds = cpu_seconds(partial(function, d.x, *others, threads=1, **options))[0]
        reached = 2 * n * b * width / seconds
        rows.append(
            [name, short(seconds), short(reached / 1e9), f"{reached / rate:.0%} of {short(rate / 1e9)}"]
        )
    return table(["Command", "CPU seconds", "GFLOP/s", "Share of a plain product's rate"], rows)


def _alone(call):
    """Wall seconds and peak memory of a process that makes one call."""
    script = f"import kerdaa_cli as kerdaa; from benchmarks.speed.timing import data; {call}"
    status, _, seconds, peak = process([sys.executable, "-c", script])
    if status:
        raise SystemExit(f"{call} failed")
    return f"{short(seconds)} s, {peak / 1e9:.2f} GB"


def discoveries(arguments):
    d, cores = data(200, 200, 500), granted_cores()

    def wall(call):
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    one_by_one = wall(
        lambda: [kerdaa.differential_association(d.x, y[:, None], d.group, threads=cores) for y in d.y.T]
    )
    rows = [
        ["`pairs`", _alone("d = data(200, 200, 500); kerdaa.pairs(d.x, d.y, d.group)"), "30 s, 1 GB"],
        ["`differential_association`, 500 times", f"{short(one_by_one)} s", ""],
    ]
    for count in (0, 5, 25):  # a plain change takes every permutation, so the time depends on their number
        y = d.y.copy()
        y[:, :count] += (d.group * d.x[:, :20].sum(axis=1))[:, None]
        seconds = wall(partial(kerdaa.scan, d.x, y, d.group, threads=cores))
        rows.append(
            [f"`scan`, {count} changed", f"{short(seconds)} s, {short(one_by_one / seconds)}× faster", "10×"]
        )
    return table(["", "Measured", "Target"], rows)


def cohort(arguments):
    rows = []
    with TemporaryDirectory() as folder:
        files = write_study(folder, 10_000, 1000, 1500, csv_cells=math.inf)
        for command in (command for command in ("test", "hsic") if arguments.only in command):
            status, _, seconds, peak = process([*KERDAA, *words(command, "", files, granted_cores())], 3600)
            measured = "failed" if status else f"{short(seconds)} s, {peak / 1e9:.2f} GB"
            rows.append([f"`{command}`", measured, "120 s, 4 GB"])
    return table(["10,000 samples, 1,000 + 1,500 features, from CSV", "999 permutations", "Target"], rows)


def memory(arguments):
    calls = {"`test`": "differential_association(d.x, d.y, d.group", "`hsic`": "independence(d.x, d.y"}
    sizes = [(5000, 999), (500, 999), (500, 99999)]
    rows = [
        [name, *(_alone(f"d = data({n}, 500); kerdaa.{call}, permutations={b})") for n, b in sizes)]
        for name, call in calls.items()
    ]
    return table(["", *(f"N = {n:,}, {b:,} permutations" for n, b in sizes)], rows)
