"""A progress bar on standard error, for runs that are long enough to need one."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from kerdaa_cli.runtime.work import WATCHER, using

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

DELAY = 0.7  # seconds


@contextmanager
def progress_bar(*, shown: bool) -> Iterator[None]:
    start = time.monotonic()

    @cache
    def bar() -> "tuple[Progress, TaskID]":
        from rich.console import Console
        from rich.progress import Progress

        progress = stack.enter_context(
            Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        )
        return progress, progress.add_task("")

    def watch(label: str, done: int, total: int) -> None:
        if time.monotonic() - start > DELAY:
            progress, task = bar()
            if done == 1:
                progress.reset(task)
            progress.update(task, description=label, completed=done, total=total)

    with ExitStack() as stack, using(WATCHER, watch if shown else None):
        yield
