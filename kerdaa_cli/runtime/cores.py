"""How many cores a job may use, and holding it to them."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from threadpoolctl import ThreadpoolController

from kerdaa_cli.errors import require_whole
from kerdaa_cli.runtime.work import THREADS, using

GRANTS = (
    "SLURM_CPUS_PER_TASK",
    "NSLOTS",
    "NCPUS",
    "LSB_DJOB_NUMPROC",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)


def granted_cores() -> int:
    """The fewest that the machine, the container, the scheduler and the environment allow."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    stated = (int(value) for name in GRANTS if (value := os.environ.get(name, "")).isdecimal())
    return min([available, *container_quota(), *(value for value in stated if value)])


@cache
def container_quota(root: Path = Path("/sys/fs/cgroup")) -> list[int]:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (root / names[0]).exists():
            quota, period = " ".join((root / name).read_text() for name in names).split()
            return [math.ceil(int(quota) / int(period))] if quota.isdecimal() else []
    return []


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def on_threads(threads: int | None) -> Iterator[None]:
    """Run batches on that many threads, each with one BLAS thread. None means all that are granted."""
    if threads is None:
        threads = min([granted_cores(), *(library.num_threads for library in _blas().lib_controllers)])
    require_whole("--threads", threads, 1)
    with _blas().limit(limits=1), using(THREADS, threads):
        yield
