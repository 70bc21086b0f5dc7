"""Running independent tasks in this process, on local worker processes or on a Dask cluster.

A task is a function of its item and of one shared value, and runs on a single BLAS thread. So its value is
the same wherever it runs, and a task whose worker is lost can simply run again.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from kerdaa_cli.errors import InputError, require_whole
from kerdaa_cli.runtime.cores import granted_cores, on_threads
from kerdaa_cli.runtime.work import WATCHER, Item, Value, in_order, run

Shared = TypeVar("Shared")

CONNECT_SECONDS = 5
MAX_LOSSES = 3  # in a row, with no result between them: then the task is what kills its workers

_held: list[Any] = []  # in a local worker, the shared value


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
) -> Iterator[Value]:
    """`task(shared, item)` for each item, in order. `task` is a function at the top level of a module."""
    require_workers(workers, scheduler)
    with on_threads(threads):
        if scheduler is not None:
            values = _on_cluster(task, shared, items, scheduler)
        elif workers is not None and workers > 1 and len(items) > 1:
            values = _on_processes(task, shared, items, min(workers, threads or granted_cores(), len(items)))
        else:
            values = run(partial(task, shared), items)
        watcher = WATCHER.get()
        for done, value in enumerate(values, start=1):
            if watcher:
                watcher(label, done, len(items))
            yield value


def _call(task: Callable[[Any, Item], Value], item: Item, shared: Any) -> Value:
    threadpool_limits(1, "blas")  # and not undone, since other tasks may be running in this worker
    return task(shared, item)


def _hold(pickled: bytes) -> None:
    _held.append(pickle.loads(pickled))


def _call_held(task: Callable[[Any, Item], Value], item: Item) -> Value:
    return _call(task, item, _held[0])


def _on_processes(
    task: Callable[[Shared, Item], Value], shared: Shared, items: Sequence[Item], processes: int
) -> Iterator[Value]:
    # Unlike the standard library's, these workers do not import the caller's script again.
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    start = partial(ProcessPoolExecutor, processes, initializer=_hold, initargs=(pickle.dumps(shared),))
    done = losses = 0
    while done < len(items):
        pool = start(env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
        try:
            for value in in_order(
                partial(pool.submit, _call_held, task), items[done:], lambda: 4 * processes
            ):
                done, losses = done + 1, 0
                yield value
        except BrokenProcessPool:
            losses += 1
            if losses == MAX_LOSSES:
                raise _keeps_dying() from None
        finally:
            pool.shutdown(kill_workers=done < len(items))


def _on_cluster(
    task: Callable[[Shared, Item], Value], shared: Shared, items: Sequence[Item], address: str
) -> Iterator[Value]:
    with _client(address) as client:
        from distributed import KilledWorker

        # As a task's result, and not as scattered data, the scheduler can make it again after a loss.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = client.submit(pickle.loads, pickle.dumps(shared), pure=False)

        def submit(item: Item) -> Any:
            return client.submit(partial(_call, task, item), held, pure=False)

        try:
            yield from in_order(submit, items, lambda: 16 + 4 * sum(client.nthreads().values()))
        except KilledWorker:
            raise _keeps_dying() from None


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask, which is not installed.",
            'Install it with: pip install "kerdaa-cli[dask]". --workers does without it.',
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}": {error}',
            "Give the address that the scheduler printed, such as tcp://HOST:8786.",
        ) from None


def _keeps_dying() -> OSError:
    return OSError("One task has lost its worker several times. Give each worker more memory, or use fewer.")
