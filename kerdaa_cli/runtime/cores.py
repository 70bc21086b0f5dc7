"""How many cores a job may use, and holding it to them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from kerdaa_cli.errors import require_whole
from kerdaa_cli.runtime.blas import HOLD, blas_threads
from kerdaa_cli.runtime.cgroups import core_quotas
from kerdaa_cli.runtime.memory import affordable_threads
from kerdaa_cli.runtime.work import THREADS, using

GRANTS = (
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NSLOTS",  # SGE
    "NCPUS",  # PBS Pro
    "PBS_NUM_PPN",  # Torque
    "LSB_DJOB_NUMPROC",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)


def granted_cores() -> int:
    """The fewest that the machine, the container, the scheduler and the environment allow."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    stated = (int(value) for name in GRANTS if (value := os.environ.get(name, "")).isdecimal())
    return min([available, *core_quotas(), *(value for value in stated if value)])


def default_threads() -> int:
    """Within a job, that job's threads. Otherwise all that the grant, memory and the caller's BLAS allow."""
    if HOLD.jobs:
        return THREADS.get()
    return min(granted_cores(), affordable_threads(), *blas_threads().values())


@contextmanager
def on_threads(threads: int | None) -> Iterator[None]:
    """Run batches on that many threads, each with one BLAS thread."""
    if threads is None:
        threads = default_threads()
    require_whole("--threads", threads, 1)
    HOLD.take(granted_cores())
    try:
        with using(THREADS, threads):
            yield
    finally:
        HOLD.release()
