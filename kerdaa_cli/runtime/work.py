"""Running independent batches on threads, with progress.

Batches depend on the problem's shape alone and each runs on a single BLAS thread, so a result is the
same to the last bit on any number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Watcher = Callable[[str, int, int], None]

THREADS: ContextVar[int] = ContextVar("threads", default=1)
WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_ABANDONED: ContextVar[Event | None] = ContextVar("abandoned", default=None)  # in a pool's threads


class WorkersKeepDying(OSError):
    def __str__(self) -> str:
        return "One task has lost its worker several times. Give each worker more memory, or use fewer."


@contextmanager
def using(setting: ContextVar[Value], value: Value) -> Iterator[None]:
    """Give THREADS or WATCHER a value for the length of a block."""
    token = setting.set(value)
    try:
        yield
    finally:
        setting.reset(token)


def spans(total: int, size: int, start: int = 0) -> list[slice]:
    """Consecutive slices of at most `size` items."""
    size = max(size, 1)
    return [slice(first, min(first + size, total)) for first in range(start, total, size)]


def run(task: Callable[[Item], Value], items: Sequence[Item], label: str = "") -> Iterator[Value]:
    """The task's value for each item, in order. With a label, the watcher hears of each one."""
    threads = min(THREADS.get(), len(items))
    return watched(_threaded(task, items, threads) if threads > 1 else map(task, items), len(items), label)


def watched(values: Iterator[Value], total: int, label: str) -> Iterator[Value]:
    """The same values, with progress. Within a task, they end once nobody waits for that task."""
    watcher, abandoned = WATCHER.get() if label else None, _ABANDONED.get()
    for done, value in enumerate(values, start=1):
        if abandoned and abandoned.is_set():
            raise CancelledError
        if watcher:
            watcher(label, done, total)
        yield value


def _threaded(task: Callable[[Item], Value], items: Sequence[Item], threads: int) -> Iterator[Value]:
    abandoned = Event()
    pool = ThreadPoolExecutor(threads, initializer=_ABANDONED.set, initargs=(abandoned,))
    try:
        # A short queue bounds the memory held.
        yield from in_order(lambda item: pool.submit(task, item), items, lambda: 2 * threads + 1)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def in_order(submit: Callable[[Item], Any], items: Sequence[Item], room: Callable[[], int]) -> Iterator[Any]:
    """Futures' results in the items' order, with no more than `room()` running or waiting to be taken."""
    queue: deque[Any] = deque()
    for item in items:
        queue.append(submit(item))
        if len(queue) >= room():
            yield queue.popleft().result()
    while queue:
        yield queue.popleft().result()
