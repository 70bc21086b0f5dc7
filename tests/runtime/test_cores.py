import os
import platform
import subprocess
import sys
from contextlib import ExitStack

import numpy as np  # noqa: F401, for its BLAS
import pytest
from threadpoolctl import threadpool_limits

from kerdaa_cli.runtime import cores
from kerdaa_cli.runtime.blas import HOLD, blas_threads
from kerdaa_cli.runtime.work import THREADS


def printed(script, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in cores.GRANTS} | variables
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines()


@pytest.mark.parametrize("variable", ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "PBS_NUM_PPN", "NSLOTS"])
def test_the_scheduler_s_grant_is_kept(monkeypatch, variable):
    for name in cores.GRANTS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "core_quotas", lambda: [48])
    assert cores.granted_cores() == 48
    monkeypatch.setenv(variable, "3")
    assert cores.granted_cores() == 3


def test_the_caller_s_blas_threads_come_back_when_the_last_job_ends():
    with threadpool_limits(2, "blas"), ExitStack() as other_job:
        before = blas_threads(), dict(os.environ)
        with cores.on_threads(3):
            assert THREADS.get() == 3
            HOLD.take(2)
            other_job.callback(HOLD.release)
        assert set(blas_threads().values()) == {1}
        other_job.close()
        assert (blas_threads(), dict(os.environ), THREADS.get()) == (*before, 1)


def test_a_blas_that_loads_during_a_job_is_held_too():
    script = """
import numpy, threadpoolctl
from kerdaa_cli.runtime.cores import granted_cores, on_threads
def show():
    print({library["num_threads"] for library in threadpoolctl.threadpool_info()})
with on_threads(1):
    import scipy.linalg
    show()
show()
print({granted_cores()})
"""
    during, after, granted = printed(script, OPENBLAS_NUM_THREADS="2")
    assert (during, after) == ("{1}", granted)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's malloc is tuned")
def test_malloc_is_tuned_only_in_a_process_of_our_own():
    script = """
import numpy, kerdaa_cli
from kerdaa_cli.runtime.memory import held
from kerdaa_cli.runtime.process import own_process
def keeps(megabytes):
    block = numpy.ones(megabytes << 20, numpy.uint8)
    before = held().resident
    del block
    print(before - held().resident < 1 << 20)
kerdaa_cli.differential_association
keeps(16)
own_process()
keeps(24)
"""
    assert printed(script) == ["False", "True"]
