"""The memory that this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from kerdaa_cli.errors import InputError


def require_memory(needed_bytes: int, job: str) -> None:
    """Refuse a job that cannot fit in memory."""
    available, setter = memory_limit()
    if needed_bytes > available:
        raise InputError(
            f"{job} needs about {in_units(needed_bytes)} of memory, and {setter} allows {in_units(available)}.",
            "Use fewer samples or features, or run it with more memory.",
        )


@cache
def memory_limit() -> tuple[int, str]:
    """The tightest limit in bytes, and what sets it."""
    return min(
        [*_system_limits(), *cgroup_limits(Path("/")), *_slurm_limits()], default=(sys.maxsize, "Python")
    )


def cgroup_limits(root: Path) -> Iterator[tuple[int, str]]:
    """The limits of this process's control groups and of all their parents, in version 1 or 2."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            folder, file = (controllers, "memory.limit_in_bytes") if controllers else ("", "memory.max")
            group = PurePosixPath(path.lstrip("/"))
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # absent, or "max"
                    limit = int((root / "sys/fs/cgroup" / folder / level / file).read_text())
                    yield limit, "the container's or scheduler's limit"


def _system_limits() -> Iterator[tuple[int, str]]:
    if sys.platform != "win32":
        import resource

        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "this machine"
        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit != resource.RLIM_INFINITY:
            yield limit, "the address-space limit (ulimit -v)"


def _slurm_limits() -> Iterator[tuple[int, str]]:
    def number(variable: str) -> int:
        value = os.environ.get(variable, "")
        return int(value) if value.isdecimal() else 0

    cpus = number("SLURM_CPUS_ON_NODE") or number("SLURM_CPUS_PER_TASK") or 1
    if megabytes := number("SLURM_MEM_PER_NODE") or number("SLURM_MEM_PER_CPU") * cpus:
        yield megabytes * 2**20, "the SLURM allocation"


def in_units(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.0f} MiB"
