"""The stated size limits, and the memory that this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from kerdaa_cli.errors import InputError

MAX_SAMPLES = 50_000
MAX_FEATURES = 2_000_000
MAX_FILE_BYTES = 2 * 2**30  # after decompression

# A number as read, its kind, and the copies that the join and a transform make.
BYTES_PER_CELL = 40


def require_memory(needed_bytes: int, job: str) -> None:
    """Refuse a job that cannot fit in memory."""
    available, setter = memory_limit()
    if needed_bytes > available:
        raise InputError(
            f"{job} needs about {_size(needed_bytes)} of memory, and {setter} allows {_size(available)}.",
            "Use fewer samples or features, or run it with more memory.",
        )


def require_shape(name: str, samples: int, features: int) -> None:
    """Refuse a table with more samples or features than the limits."""
    for count, limit, what in ((samples, MAX_SAMPLES, "samples"), (features, MAX_FEATURES, "features")):
        if count > limit:
            raise InputError(
                f"{name}: {count:,} {what} are over the limit of {limit:,}.", f"Use fewer {what}."
            )


def require_cells(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large whichever way round it lies, before its cells are read."""
    require_shape(name, min(rows, columns) - 1, max(rows, columns) - 1)
    require_memory(rows * columns * BYTES_PER_CELL, f"{name}: a table of {rows:,} × {columns:,} cells")


def require_file_size(name: str, size: int) -> None:
    """Refuse a file, or the contents of an archive, that is too large to read."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds or expands to more than the limit of {_size(MAX_FILE_BYTES)}.",
            "Remove rare features first.",
        )
    require_memory(4 * size, f"{name}: reading {_size(size)}")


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


def _size(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.0f} MiB"
