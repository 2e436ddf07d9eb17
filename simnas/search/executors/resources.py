"""Sharing out this machine's cores and GPUs among the jobs, which are workers or scripts."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from simnas.support.errors import InputError, excerpt
from simnas.support.grant import cores, gpus, is_gpu

_MOST_PROCESSES = 512
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",  # PyTorch reads this one.
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


def environments(jobs: int | None, devices: Iterable[int | str] | None) -> list[dict[str, str]]:
    """Return each job's own variables: its share of the cores, and its device."""
    names = [] if devices is None else _device_names(devices)
    jobs = jobs or len(names) or 1
    if jobs > _MOST_PROCESSES:
        raise InputError(f"jobs may be up to {_MOST_PROCESSES}, not {jobs:,}; for more, use Dask")
    if jobs < len(names):
        raise InputError(
            f"jobs={jobs} would leave some of the {len(names)} devices idle; leave jobs out, or "
            "give a worker several devices in one text, such as '0,1'"
        )
    # A limit that the user has set stays, and most libraries fall back on OpenMP's.
    threads = os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or max(cores() // jobs, 1)
    limits = {name: str(threads) for name in _THREAD_LIMITS if name not in os.environ}
    if not names:
        return [limits] * jobs
    return [limits | {"CUDA_VISIBLE_DEVICES": names[job % len(names)]} for job in range(jobs)]


def job_name(place: int, environment: Mapping[str, str]) -> str:
    device = environment.get("CUDA_VISIBLE_DEVICES")
    return f"worker {place + 1}" + (f" (GPU {device})" if device else "")


def _device_names(devices: Any) -> list[str]:
    """Return each worker's value of CUDA_VISIBLE_DEVICES."""
    is_list = isinstance(devices, Iterable) and not isinstance(devices, str)
    given = list(devices) if is_list else []
    wanted = [
        [part.strip().removeprefix("cuda:") for part in str(device).split(",")] for device in given
    ]
    if not wanted or not all(is_gpu(part) for parts in wanted for part in parts):
        raise InputError(
            f"devices must list GPUs by number or UUID, such as [0, 1], not {excerpt(devices)}"
        )
    return gpus(wanted)
