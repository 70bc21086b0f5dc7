"""Every command and method over sizes, through the command line and the API, on one thread and on all."""

import sys
import time
from itertools import product
from tempfile import TemporaryDirectory

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.speed.jobs import JOBS, KERDAA, PERMUTATIONS, words, write_study
from benchmarks.speed.timing import data, process, short
from kerdaa_cli.runtime.cores import granted_cores

SAMPLES, FEATURES, MAX_Y = (50, 200, 1000, 5000), (10, 500, 12000), 500
FUNCTIONS = {"test": "differential_association", "hsic": "independence"}


def _call(command, method, n, p, threads):
    """Print the seconds of one call, after a small one has loaded its modules."""
    function = getattr(kerdaa, FUNCTIONS.get(command, command))
    options = {"permutations": PERMUTATIONS, "threads": threads} | ({"method": method} if method else {})
    for d in (data(40, 3), data(n, p, min(p, MAX_Y))):
        inputs = {"hsic": (d.x, d.y), "ksample": (d.x, d.group)}.get(command, (d.x, d.y, d.group))
        start = time.perf_counter()
        function(*inputs, **options)
    print(time.perf_counter() - start)


def surface(arguments):
    sizes = [(n, p) for n, p in product(SAMPLES, FEATURES) if n <= arguments.largest]
    jobs = [job for job in JOBS if arguments.only in " ".join(job)]
    cells, too_slow = {job: [] for job in jobs}, {job: [] for job in jobs}
    for n, p in sizes:
        with TemporaryDirectory() as folder:
            files = write_study(folder, n, p, min(p, MAX_Y))
            for job in jobs:
                hopeless = any(n >= m and p >= q for m, q in too_slow[job])
                cell = None if hopeless else _cell(job, files, n, p, arguments.limit)
                too_slow[job] += [(n, p)] * (cell is None)
                cells[job].append(cell or f"over {arguments.limit}")
                print(*job, n, p, cells[job][-1], flush=True)
    rows = [[f"`{' '.join(job).strip()}`", *cells[job]] for job in jobs]
    return table(["", *(f"{n:,} × {p:,}" for n, p in sizes)], rows)


def _cell(job, files, n, p, limit):
    """None if the command line on all threads passes the limit."""
    lines, peak = {"command": [], "api": []}, 0
    for threads in (granted_cores(), 1):
        status, _, seconds, memory = process(
            [*KERDAA, *words(*job, files, threads)], limit * granted_cores() / threads
        )
        if status == 2:
            return "refused"
        if status < 0:
            return None
        call = f"from benchmarks.speed.surface import _call; _call{(*job, n, p, threads)}"
        api_status, output, *_ = process([sys.executable, "-c", call])
        if status or api_status:
            raise SystemExit(f"{job} failed at {n} × {p}")
        lines["command"].insert(0, short(seconds))
        lines["api"].insert(0, short(float(output)))
        peak = max(peak, memory)
    return "<br>".join([*(" / ".join(line) for line in lines.values()), f"{peak / 1e9:.2f} GB"])
