"""Running independent batches on threads, with progress.

Batches depend on the problem's shape alone and each runs on a single BLAS thread, so a result is the
same to the last bit on any number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Value = TypeVar("Value")
Watcher = Callable[[str, int, int], None]

THREADS: ContextVar[int] = ContextVar("threads", default=1)
WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)

# glibc hands every large temporary back to the system, and faulting it in again takes longer than the
# arithmetic on it. Freeing one untouched block makes it keep blocks up to that size for reuse.
np.empty(31 << 20, dtype=np.uint8)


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
    watcher = WATCHER.get() if label else None
    threads = min(THREADS.get(), len(items))
    values = _threaded(task, items, threads) if threads > 1 else map(task, items)
    for done, value in enumerate(values, start=1):
        if watcher:
            watcher(label, done, len(items))
        yield value


def _threaded(task: Callable[[Item], Value], items: Sequence[Item], threads: int) -> Iterator[Value]:
    # A short queue bounds both the memory held and the wait after Ctrl-C.
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(lambda item: pool.submit(task, item), items, lambda: 2 * threads + 1)
    finally:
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
