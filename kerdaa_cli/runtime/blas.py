"""Holding every BLAS library to one thread while kerdaa works, and giving the caller's threads back.

NumPy and SciPy each bring an OpenBLAS, and SciPy's may load in the middle of a job. It then takes its threads
from the environment, so the hold sets that too.
"""

import os
import sys
import threading
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

VARIABLE = "OPENBLAS_NUM_THREADS"


def blas_threads() -> dict[str, int]:
    """The threads of each library that is loaded, by its file."""
    return {library.filepath: library.num_threads for library in _libraries(len(sys.modules))}


@lru_cache(1)
def _libraries(modules: int) -> list[Any]:
    """The search takes milliseconds, and only an import can change what it finds."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


class Hold:
    """The libraries belong to the whole process, so the first job takes the hold and the last one ends it."""

    def __init__(self) -> None:
        self.jobs = 0
        self._lock = threading.Lock()

    def take(self, cores: int) -> None:
        """A library that loads during the hold will get a thread for each of the cores after it."""
        with self._lock:
            if not self.jobs:
                self._threads, self._variable, self._cores = blas_threads(), os.environ.get(VARIABLE), cores
                os.environ[VARIABLE] = "1"
                for library in _libraries(len(sys.modules)):
                    library.set_num_threads(1)
            self.jobs += 1

    def release(self) -> None:
        with self._lock:
            self.jobs -= 1
            if not self.jobs:
                os.environ.pop(VARIABLE, None)
                if self._variable is not None:
                    os.environ[VARIABLE] = self._variable
                for library in _libraries(len(sys.modules)):
                    library.set_num_threads(self._threads.get(library.filepath, self._cores))


HOLD = Hold()
