"""Running independent tasks in this process, on local worker processes or on a Dask cluster.

A task is a function of its item and of one shared value, and runs on a single BLAS thread. So its value is
the same wherever it runs, and a task whose worker is lost can simply run again.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from kerdaa_cli.errors import InputError, require_whole
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.dask_workers import on_cluster
from kerdaa_cli.runtime.work import THREADS, Item, Value, run, watched

Shared = TypeVar("Shared")


def require_workers(workers: int | None, scheduler: str | None) -> None:
    """Refuse options that say two things about where to run."""
    if workers is not None:
        require_whole("--workers", workers, 1)
        if scheduler is not None:
            raise InputError(
                "--workers starts local processes, but --scheduler runs on a cluster's own.",
                "Give one of the two.",
            )


def distribute(
    task: Callable[[Shared, Item], Value],
    shared: Shared,
    items: Sequence[Item],
    *,
    workers: int | None,
    scheduler: str | None,
    threads: int | None,
    label: str,
    task_bytes: int = 0,
) -> Iterator[Value]:
    """`task(shared, item)` for each item, in order. `task` is a function at the top level of a module.

    `task_bytes` is what one task allocates at its peak, which each local worker must have room for.
    """
    require_workers(workers, scheduler)
    with on_threads(threads):
        if scheduler is not None:
            values = on_cluster(task, shared, items, scheduler)
        elif workers is not None and workers > 1 and len(items) > 1:
            from kerdaa_cli.runtime.local_workers import on_processes

            values = on_processes(task, shared, items, min(workers, THREADS.get(), len(items)), task_bytes)
        else:
            values = run(partial(task, shared), items)
        yield from watched(values, len(items), label)
