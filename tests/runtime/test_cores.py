import os

import pytest
from threadpoolctl import threadpool_info

from kerdaa_cli.runtime import cores
from kerdaa_cli.runtime.work import THREADS


def test_the_scheduler_s_grant_is_kept(monkeypatch):
    for name in cores.GRANTS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "container_quota", lambda: [])
    assert cores.granted_cores() == 64
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert cores.granted_cores() == 3


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "150000 100000\n"}, [2]),
        ({"cpu.max": "max 100000\n"}, []),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [4]),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_a_container_s_quota_is_read(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cores.container_quota(tmp_path) == quota


def test_the_caller_s_blas_threads_are_given_back():
    before = threadpool_info()
    with cores.on_threads(3):
        assert THREADS.get() == 3
    assert (threadpool_info(), THREADS.get()) == (before, 1)
