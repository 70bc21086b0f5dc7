import resource
import subprocess
import sys

import pytest

from kerdaa_cli import InputError
from kerdaa_cli.runtime import memory
from kerdaa_cli.runtime.memory import MIB, Limit, Size, require_memory
from kerdaa_cli.runtime.work import THREADS, using


@pytest.fixture
def holding(monkeypatch):
    """A process that holds 100 MiB at 300 MiB of addresses, and has no library left to load."""
    monkeypatch.setattr(memory, "held", lambda: Size(100 * MIB, 300 * MIB))
    monkeypatch.setattr(memory, "LIBRARIES", {})


def test_a_job_must_fit_beside_what_the_process_holds(monkeypatch, holding):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "250")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    require_memory(390 * MIB, "This test")
    with pytest.raises(InputError, match=r"This test needs about 554 MiB.*SLURM allocation allows 500 MiB"):
        require_memory(450 * MIB, "This test")
    with pytest.raises(InputError, match="fewer samples, features or --workers"):
        require_memory(390 * MIB, "This test", workers=2)


def test_threads_and_unloaded_libraries_take_addresses(monkeypatch, holding):
    monkeypatch.setattr(memory, "limits", lambda: [Limit(1000 * MIB, "ulimit", counts_addresses=True)])
    assert memory.affordable_threads() == 2
    require_memory(500 * MIB, "This test")
    with using(THREADS, 4), pytest.raises(InputError):
        require_memory(500 * MIB, "This test")
    monkeypatch.setattr(memory, "LIBRARIES", {"not_loaded": Size(0, 200 * MIB)})
    with pytest.raises(InputError):
        require_memory(500 * MIB, "This test")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what a process holds")
@pytest.mark.parametrize(("megabytes", "statuses"), [(100, {2}), (400, {0, 2}), (650, {0, 2}), (2048, {0})])
def test_under_an_address_limit_a_command_runs_or_is_refused(tmp_path, megabytes, statuses):
    words = ["power", "groups", "--datasets=4", "--permutations=19", "--out", tmp_path / "report.html"]
    run = subprocess.run(
        [sys.executable, "-m", "kerdaa_cli", *words],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * MIB,) * 2),
    )
    assert run.returncode in statuses, run.stderr
    assert (b"ulimit -v" in run.stderr) == (run.returncode == 2)
