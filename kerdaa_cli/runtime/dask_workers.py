"""Tasks on the workers of a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.work import Item, Value, WorkersKeepDying, in_order

CONNECT_SECONDS = 5


def on_cluster(
    task: Callable[[Any, Item], Value], shared: Any, items: Sequence[Item], address: str
) -> Iterator[Value]:
    with _client(address) as client:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        def submit(item: Item) -> Any:
            return client.submit(partial(_call, task, item), held, pure=False)

        try:
            # As a task's result, and not as scattered data, the scheduler can make it again after a loss.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                held = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
            yield from in_order(submit, items, lambda: 16 + 4 * sum(client.nthreads().values()))
        except KilledWorker:
            raise WorkersKeepDying from None
        except Exception as error:
            # What Dask raises depends on which call was under way when the scheduler went.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise ConnectionError(
                f'The Dask scheduler at "{address}" went away during the run. '
                "Check that it is up and has time left, and run the command again."
            ) from None


def _call(task: Callable[[Any, Item], Value], item: Item, shared: Any) -> Value:
    with on_threads(1):
        return task(shared, item)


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
