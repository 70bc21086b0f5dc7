"""The memory that this process may use, and refusing a job that would not fit in it.

Most limits count the pages in use. `ulimit -v` counts addresses, of which libraries and threads reserve far
more than they use.
"""

import mmap
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.cgroups import memory_quotas
from kerdaa_cli.runtime.work import THREADS

MIB = 1 << 20
STATM = Path("/proc/self/statm")


class Size(NamedTuple):
    resident: int
    addresses: int


@dataclass(frozen=True)
class Limit:
    size: int
    setter: str
    counts_addresses: bool = False

    def of(self, size: Size) -> int:
        """How much of this limit it takes."""
        return size.addresses if self.counts_addresses else size.resident


# What a library adds when it loads, on Linux. Any command may still load these, whatever its methods.
LIBRARIES = {
    "numpy": Size(30 * MIB, 100 * MIB),
    "pyarrow": Size(45 * MIB, 135 * MIB),
    "scipy.special": Size(15 * MIB, 75 * MIB),
    "scipy.stats": Size(45 * MIB, 70 * MIB),
    "matplotlib": Size(45 * MIB, 50 * MIB),
}
THREAD = Size(4 * MIB, (8 + 32 + 64) * MIB)  # its stack, its BLAS buffer and its malloc arena
WORKER_BYTES = 110 * MIB  # a Python with NumPy, SciPy and kerdaa
THREADS_SHARE = 1 / 4  # of a limit, by default: the rest is for the data


def require_memory(needed_bytes: int, job: str, *, workers: int = 0) -> None:
    """Refuse a job that cannot fit in memory.

    `needed_bytes` is what the job will allocate at its peak, on all threads or local workers together. What
    the process holds already is added here, and so is what libraries, threads and workers take themselves.
    """
    total = demand(needed_bytes, workers)
    for limit in sorted(limits(), key=lambda limit: limit.size):
        if limit.of(total) > limit.size:
            raise InputError(
                f"{job} needs about {in_units(limit.of(total))} of memory, "
                f"and {limit.setter} allows {in_units(limit.size)}.",
                f"Use fewer samples, features or {'--workers' if workers else '--threads'}, "
                "or run it with more memory.",
            )


def demand(needed_bytes: int, workers: int) -> Size:
    """All that a job takes at its peak, with the process around it."""
    to_load = [size for name, size in LIBRARIES.items() if name not in sys.modules]
    # Each worker has addresses of its own, and needs fewer than this process.
    job = Size(needed_bytes + workers * WORKER_BYTES, 0 if workers else needed_bytes)
    return Size(*map(sum, zip(job, held(), *to_load, *[THREAD] * THREADS.get(), strict=True)))


def affordable_threads() -> int:
    """How many threads the limits leave room for."""
    return max(min((int(THREADS_SHARE * x.size / x.of(THREAD)) for x in limits()), default=sys.maxsize), 1)


def held() -> Size:
    """What this process takes now. Only Linux tells."""
    try:
        addresses, resident = STATM.read_bytes().split()[:2]
    except OSError:
        return Size(0, 0)
    return Size(int(resident) * mmap.PAGESIZE, int(addresses) * mmap.PAGESIZE)


def limits() -> Iterator[Limit]:
    if sys.platform != "win32":
        import resource

        yield Limit(os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE, "this machine")
        if (size := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            yield Limit(size, "the address-space limit (ulimit -v)", counts_addresses=True)
    for size in memory_quotas():
        yield Limit(size, "the container's or scheduler's limit")
    cpus = _number("SLURM_CPUS_ON_NODE") or _number("SLURM_CPUS_PER_TASK") or 1
    if megabytes := _number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * cpus:
        yield Limit(megabytes * MIB, "the SLURM allocation")


def _number(variable: str) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else 0


def in_units(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / MIB:,.0f} MiB"
