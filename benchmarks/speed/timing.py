"""The data that every contender gets, and the clocks."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


@dataclass(frozen=True)
class Data:
    x: np.ndarray
    y: np.ndarray
    group: np.ndarray


def data(n, p, q=None):
    """Independent normal tables, and two equal groups."""
    rng = np.random.default_rng([n, p])
    return Data(rng.normal(size=(n, p)), rng.normal(size=(n, q or p)), np.arange(n) * 2 // n)


def cpu_seconds(call, budget=2.0):
    """The least CPU time over up to 20 runs that fit the budget, and the call's value."""
    times = []
    while len(times) < 20 and sum(times) < budget:
        start = time.process_time()
        value = call()
        times.append(time.process_time() - start)
    return min(times), value


def in_r(expression, made, libraries):
    """`cpu_seconds` of an R expression in x, y and g. None if R or a package is missing."""
    with TemporaryDirectory() as folder:
        script = [libraries]
        for name, values in (("x", made.x), ("y", made.y), ("g", made.group[:, None] * 1.0)):
            values.T.tofile(Path(folder, name))
            script.append(f'{name} <- matrix(readBin("{name}", "double", {values.size}), {len(values)})')
        script += [
            "g <- factor(g); times <- c()",
            "while (length(times) < 20 && sum(times) < 2) {",
            f"  times <- c(times, sum(system.time(value <- {expression})[1:2]))",
            "}",
            'cat("", min(times), sprintf("%.15g", value))',
        ]
        printed = r_output("\n".join(script), folder)
    return printed and tuple(map(float, printed.split()[-2:]))


def r_output(script, folder=None):
    """What an R script prints, or None. It gets one thread, since idle ones spin and take CPU time."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    try:
        return subprocess.check_output(
            ["Rscript", "-e", script], cwd=folder, env=environment, text=True, stderr=subprocess.DEVNULL
        )
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None


# A process inherits its parent's peak memory, so a small one starts it.
LAUNCHER = """
import os, subprocess, sys, threading, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stderr=subprocess.DEVNULL)
timer = threading.Timer(float(sys.argv[1]), child.kill)
timer.start()
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
timer.cancel()
"""


def process(arguments, limit=600):
    """A whole process's exit status, output, wall time and peak memory in bytes. Stopped at the limit."""
    done = subprocess.run([sys.executable, "-c", LAUNCHER, str(limit), *arguments], capture_output=True)
    status, seconds, peak = done.stderr.split()
    return int(status), done.stdout, float(seconds), int(peak) * 1024


def short(value):
    return f"{value:,.0f}" if value >= 99.5 else f"{float(f'{value:.2g}'):g}"
