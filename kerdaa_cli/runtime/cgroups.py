"""The limits that a container or a scheduler sets through Linux's control groups, in version 1 or 2."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


@cache
def core_quotas(root: Path = Path("/")) -> list[int]:
    """Each quota on this process, rounded up to whole cores."""
    found = _limits(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    return [math.ceil(quota / period) for quota, period in found]


@cache
def memory_quotas(root: Path = Path("/")) -> list[int]:
    """Each limit on this process, in bytes."""
    return [limit for (limit,) in _limits(root, "memory", ["memory.limit_in_bytes"], ["memory.max"])]


def _limits(
    root: Path, controller: str, version_1: Sequence[str], version_2: Sequence[str]
) -> Iterator[list[int]]:
    """The numbers in those files, for this process's group and each of its parents that sets a limit."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            mount, files = (controller, version_1) if controllers else ("", version_2)
            group = PurePosixPath(path.lstrip("/"))
            for level in (group, *group.parents):
                with suppress(OSError):  # a container sees only its own part of the tree
                    folder = root / "sys/fs/cgroup" / mount / level
                    words = " ".join((folder / file).read_text() for file in files).split()
                    if words and all(word.isdecimal() for word in words):  # no limit is "max" or -1
                        yield [int(word) for word in words]
