import pytest

from kerdaa_cli import InputError
from kerdaa_cli.runtime import memory


def test_a_job_that_cannot_fit_is_refused_with_the_figure(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "50")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    monkeypatch.setattr(memory, "memory_limit", memory.memory_limit.__wrapped__)
    memory.require_memory(100 * 2**20, "This test")
    with pytest.raises(InputError, match=r"This test needs about 3\.0 GiB.*SLURM allocation allows 100 MiB"):
        memory.require_memory(3 * 2**30, "This test")


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/slurm/job/step\n", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": "4096"}),
        ("5:cpu:/other\n4:memory:/slurm/job\n", {"memory/slurm/memory.limit_in_bytes": "4096"}),
        ("0::/not/mounted/here\n", {"memory.max": "4096"}),
    ],
)
def test_a_parent_control_group_limits_memory(tmp_path, groups, files):
    contents = {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [size for size, _ in memory.cgroup_limits(tmp_path)] == [4096]
