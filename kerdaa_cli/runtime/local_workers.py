"""Tasks on worker processes of this machine, which end with the process that started them."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

# Unlike the standard library's, these workers do not import the caller's script again.
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.runtime.process import own_process
from kerdaa_cli.runtime.work import Item, Value, WorkersKeepDying, in_order

MAX_LOSSES = 3  # in a row, with no result between them: then the task is what kills its workers
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

_held: list[Any] = []  # in a worker, the shared value


def on_processes(
    task: Callable[[Any, Item], Value], shared: Any, items: Sequence[Item], processes: int, task_bytes: int
) -> Iterator[Value]:
    pickled = pickle.dumps(shared)
    # Each worker keeps the pickle beside its value, and one more copy is on its way to a worker.
    needed = len(pickled) + processes * (2 * len(pickled) + task_bytes)
    require_memory(needed, f"Running on {processes} workers", workers=processes)
    done = losses = 0
    while done < len(items):
        lifeline, own_end = Pipe(duplex=False)
        pool = ProcessPoolExecutor(
            processes, initializer=_start, initargs=(pickled, lifeline), env=ONE_THREAD
        )
        try:
            for value in in_order(partial(_submit, pool, task), items[done:], lambda: 4 * processes):
                done, losses = done + 1, 0
                yield value
        except BrokenProcessPool:
            losses += 1
            if losses == MAX_LOSSES:
                raise WorkersKeepDying from None
        finally:
            with lifeline, own_end:
                if done < len(items):
                    own_end.send_bytes(b"")
                pool.shutdown()


def _submit(pool: Any, task: Callable[[Any, Item], Value], item: Item) -> Future[Value]:
    """Ctrl-C reaches every process of a terminal. Workers start here, and inherit a mask against it."""
    if not hasattr(signal, "pthread_sigmask"):
        return pool.submit(_call, task, item)
    resource_tracker.ensure_running()  # left to start with the first worker, it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(_call, task, item)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(pickled: bytes, lifeline: Connection) -> None:
    def end_with_the_parent() -> None:
        try:
            lifeline.poll(None)  # until the parent writes to it, or dies
        finally:
            os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    own_process()
    _held.append(pickle.loads(pickled))


def _call(task: Callable[[Any, Item], Value], item: Item) -> Value:
    return task(_held[0], item)
