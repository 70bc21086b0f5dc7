"""Settings for a process that is kerdaa's own: the command line or a local worker, never a Python caller."""

import ctypes
import os
import platform

from kerdaa_cli.runtime.blas import HOLD
from kerdaa_cli.runtime.cores import default_threads, granted_cores
from kerdaa_cli.runtime.work import THREADS

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
KEPT_BLOCK = 32 << 20  # the most that glibc allows


def own_process() -> None:
    """Call this before NumPy loads, so that its BLAS starts none of the threads that it would never use."""
    # Arrow's own allocator reserves a gigabyte of addresses, which `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    THREADS.set(default_threads())
    HOLD.take(granted_cores())
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # glibc hands every large temporary back to the system, and faulting it in again takes longer than
        # the arithmetic on it. One arena lets a thread reuse what another has freed.
        mallopt(M_MMAP_THRESHOLD, KEPT_BLOCK)
        mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BLOCK)
        mallopt(M_ARENA_MAX, 1)
