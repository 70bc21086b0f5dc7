import pytest

from kerdaa_cli.runtime.cgroups import core_quotas, memory_quotas

V1_PERIOD = {"cpu/job/cpu.cfs_period_us": "100000\n"}


def tree(root, groups, files):
    contents = {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/job/step\n", {"job/step/cpu.max": "max 100000\n", "job/cpu.max": "300000 100000\n"}, [3]),
        ("3:cpu,cpuacct:/job/step\n", {"cpu/job/cpu.cfs_quota_us": "400000\n", **V1_PERIOD}, [4]),
        ("3:cpu,cpuacct:/job\n", {"cpu/job/cpu.cfs_quota_us": "-1\n", **V1_PERIOD}, []),
    ],
)
def test_a_group_or_its_parent_limits_cores(tmp_path, groups, files, quotas):
    assert core_quotas(tree(tmp_path, groups, files)) == quotas


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/slurm/job/step\n", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": "4096"}),
        ("5:cpu:/other\n4:memory:/slurm/job\n", {"memory/slurm/memory.limit_in_bytes": "4096"}),
        ("0::/not/mounted/here\n", {"memory.max": "4096"}),
    ],
)
def test_a_group_or_its_parent_limits_memory(tmp_path, groups, files):
    assert memory_quotas(tree(tmp_path, groups, files)) == [4096]


def test_a_system_without_control_groups_has_no_quotas(tmp_path):
    assert core_quotas(tmp_path) == memory_quotas(tmp_path) == []
