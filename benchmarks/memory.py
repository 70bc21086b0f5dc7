"""Each command's memory estimate beside its real peak, on Linux. It fails if an accepted job does not fit.

Every job runs twice: freely, and under the lowest `ulimit -v` that accepts it. Words that are not options of
this benchmark go to every command, such as --adjust=age, --subject=visitor, --workers=2 or --out=report.html.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import table
from benchmarks.speed.jobs import JOBS, KERDAA, words, write_study
from kerdaa_cli.runtime.memory import MIB

SIZES = ["3000x20x20", "1000x500x20", "200x50000x20"]
JITTER = 16 * MIB  # between two runs, in what the process holds when it checks
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

# The command line, which at its exit writes down what each check asked for, and its own peaks.
PROBE = """
import atexit, json, pathlib, sys
from kerdaa_cli.runtime import memory
checks, require = [], memory.require_memory
def recorded(needed, job, workers=0):
    checks.append([*memory.demand(needed, workers), memory.held().resident])
    require(needed, job, workers=workers)
memory.require_memory = recorded
def write():
    status = pathlib.Path("/proc/self/status").read_text()
    pathlib.Path("probe.json").write_text(json.dumps([checks, status]))
atexit.register(write)
from kerdaa_cli.cli.main import main
main()
"""


def _size(status, name):
    return 1024 * int(status.split(f"{name}:")[1].split()[0])


def _probed(line, folder):
    """The checks, the peaks of memory and addresses, and the workers' summed peaks. None if refused."""
    workers = {}
    with subprocess.Popen([sys.executable, "-c", PROBE, *line], cwd=folder, **QUIET) as run:
        while run.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.05)
            with suppress(OSError, IndexError):  # a process may end at any moment
                for child in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split():
                    workers[child] = _size(Path(f"/proc/{child}/status").read_text(), "VmHWM")
    if run.returncode == 2:
        return None
    if run.returncode:
        raise SystemExit(f"{line} failed")
    checks, status = json.loads(Path(folder, "probe.json").read_text())
    return checks, _size(status, "VmHWM"), _size(status, "VmPeak"), sum(workers.values())


def _capped(line, folder, cap):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    status = subprocess.run([*KERDAA, *line], cwd=folder, preexec_fn=limit, **QUIET).returncode
    return {0: "runs", 2: "refused"}.get(status, "**dies**")


def _measure(line, folder, n):
    """The cells of a job's row, and whether it fits."""
    if not (probed := _probed(line, folder)):
        return ["refused", *[""] * 5], True
    checks, own_peak, address_peak, workers = probed
    estimates, addresses, held = zip(*checks, strict=True)
    peak, verdict = own_peak + workers, _capped(line, folder, max(addresses) + JITTER)
    sizes = [f"{size / MIB:,.0f}" for size in (max(estimates), peak, max(addresses), address_peak)]
    fits = peak <= max(estimates)
    if not fits:
        sizes[1] = f"**{sizes[1]}**"
    return [*sizes, verdict, f"{(own_peak - held[-1]) / (8 * n * n):.1f}"], fits and "dies" not in verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", default="", help="the commands and methods that match this pattern")
    parser.add_argument("--sizes", nargs="+", default=SIZES, help="samples x features of X x features of Y")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--permutations", type=int, default=999)
    arguments, others = parser.parse_known_args()
    rows, fitted = [], []
    for size in arguments.sizes:
        n, p, q = map(int, size.split("x"))
        with TemporaryDirectory() as folder:
            files = write_study(folder, n, p, q)
            for job in JOBS:
                if re.search(arguments.only, name := " ".join(job).strip()):
                    line = [*words(*job, files, arguments.threads, arguments.permutations), *others]
                    cells, fits = _measure(line, folder, n)
                    rows.append([f"`{name}`", size, *cells])
                    fitted.append(fits)
                    print(*rows[-1], sep="\t", flush=True)
    headers = [
        "Estimate, MiB",
        "Peak",
        "Addresses, estimate",
        "Peak",
        "Capped",
        "N × N matrices after the check",
    ]
    print(table(["Job", "Size", *headers], rows))
    sys.exit(not all(fitted))


if __name__ == "__main__":
    main()
