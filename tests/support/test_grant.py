import joblib
import psutil
import pytest

from simnas import InputError
from simnas.support import grant

GB = 10**9


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Make up a machine of 64 cores, and return a function that fills in its control groups."""
    monkeypatch.setattr(grant, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(grant, "_GROUPS", tmp_path)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


def test_without_groups_the_machine_counts(groups):
    assert grant.cores() == 64
    assert grant.free_memory() == pytest.approx(psutil.virtual_memory().available, rel=0.3)


def test_the_tightest_group_above_the_process_counts(groups):
    groups({"cgroup": "0::/slurm/job/step", "slurm/job/cpu.max": "250000 100000"})
    groups({"slurm/job/step/cpu.max": "max 100000", "slurm/job/step/memory.max": "max"})
    groups({"slurm/job/memory.max": GB // 2, "slurm/job/memory.current": GB // 4})
    groups({"slurm/job/memory.stat": "anon 5\nactive_file 1000\ninactive_file 20"})
    assert (grant.cores(), grant.free_memory()) == (3, GB // 4 + 1020)


def test_groups_of_version_1_count_too(groups):
    groups({"cgroup": "4:memory:/job\n2:cpu,cpuacct:/job"})
    groups({"cpu,cpuacct/job/cpu.cfs_quota_us": 200000, "cpu,cpuacct/cpu.cfs_quota_us": -1})
    groups({f"cpu,cpuacct/{name}/cpu.cfs_period_us": 100000 for name in ("job", ".")})
    groups({"memory/job/memory.limit_in_bytes": 9000, "memory/job/memory.usage_in_bytes": 4000})
    groups({"memory/job/memory.stat": "inactive_file 7\ntotal_inactive_file 500"})
    assert (grant.cores(), grant.free_memory()) == (2, 5500)


@pytest.mark.parametrize(
    ("granted", "wanted", "given"),
    [
        (None, "0 7", "0 7"),
        ("4,5", "0 1", "4 5"),
        ("4,5", "5 4", "5 4"),
        ("1,2", "0 1", "1 2"),
        ("1,2", "1", "1"),
        ("4, 5,6,7", "0,1 2,3", "4,5 6,7"),
        ("GPU-a,GPU-b", "1 GPU-a", "GPU-b GPU-a"),
    ],
)
def test_gpus_count_within_the_grant(granted, wanted, given, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if granted:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", granted)
    assert grant.gpus([word.split(",") for word in wanted.split()]) == given.split()


@pytest.mark.parametrize(
    ("granted", "wanted"),
    [("4,5", "2"), ("4,5", "0,5"), ("4,5", "GPU-a"), ("", "0"), ("-1", "0"), ("3,-1,5", "5")],
)
def test_a_gpu_outside_the_grant_is_refused(granted, wanted, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", granted)
    with pytest.raises(InputError, match="this job has no GPU"):
        grant.gpus([wanted.split(",")])
