"""The cores, memory and GPUs that a scheduler or a container has granted to this job."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from math import ceil
from pathlib import Path

import psutil

from simnas.support.errors import InputError

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# These name a group's limit, its use, and the prefix of its statistics, in cgroups 2 and 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def cores() -> int:
    """Return how many cores the job may use, by its affinity and its groups' quotas."""
    from joblib import cpu_count  # It knows the affinity, but only the quota of the top group.

    counts = [cpu_count()]
    for group in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # A group may lack the file, or have no limit.
                words = " ".join((group / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0:
                    counts.append(ceil(quota / period))
    return min(counts)


def free_memory() -> int:
    """Return how many more bytes the job can take before the system kills it."""
    amounts = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        for limit_name, use_name, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                limit, used = (int((group / name).read_text()) for name in (limit_name, use_name))
                statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but make way for a process that needs the memory.
                kinds = (f"{prefix}active_file", f"{prefix}inactive_file")
                cached = sum(int(statistics.get(kind, 0)) for kind in kinds)
                amounts.append(max(limit - used + cached, 0))
    return min(amounts)


def gpus(wanted: Sequence[Sequence[str]]) -> list[str]:
    """Return a value of CUDA_VISIBLE_DEVICES for each list of GPUs' numbers or UUIDs.

    Numbers count within the job's own CUDA_VISIBLE_DEVICES, as in PyTorch. If all that are wanted
    are entries of that variable, they mean those entries.
    """
    variable = os.environ.get("CUDA_VISIBLE_DEVICES")
    # CUDA reads the entries up to the first that is none, such as -1.
    granted = list(takewhile(is_gpu, map(str.strip, (variable or "").split(","))))
    if variable is None or all(gpu in granted for gpus in wanted for gpu in gpus):
        return [",".join(gpus) for gpus in wanted]

    def entry(gpu: str) -> str:
        if gpu.isdecimal() and int(gpu) < len(granted):
            return granted[int(gpu)]
        if not gpu.isdecimal() and gpu in granted:
            return gpu
        mend = f"count its GPUs from 0 to {len(granted) - 1}" if granted else "ask for no devices"
        raise InputError(
            f"this job has no GPU {gpu}, as CUDA_VISIBLE_DEVICES is {variable!r}; {mend}"
        )

    return [",".join(map(entry, gpus)) for gpus in wanted]


def is_gpu(name: str) -> bool:
    return name.isdecimal() or name.startswith(("GPU-", "MIG-"))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's control group and of each above it, since all limit it."""
    if not _MEMBERSHIPS.exists():  # Only Linux has them.
        return
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            yield from (_GROUPS / controllers / folder for folder in (own, *own.parents))
