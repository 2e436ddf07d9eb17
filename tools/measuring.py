"""How the benchmark times a function or a whole command."""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from simnas.support.sources import PACKAGE

# A child's peak memory counts its parent's, so a small process starts each command.
_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Row(NamedTuple):
    what: str
    simnas: str
    peer: str = ""
    target: str = ""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost_of(scratch: Path, *arguments: object) -> Cost:
    """Of a Python command whose converted data and compiled kernels are those in `scratch`."""
    caches = {"SIMNAS_CACHE": str(scratch / "data"), "NUMBA_CACHE_DIR": str(scratch / "kernels")}
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=PACKAGE.parent, env=os.environ | caches, capture_output=True, text=True
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split()[-2:])
    return Cost(seconds, kilobytes / 1024)


def best_time(function: Callable[[], object], repeats: int = 7) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeats))


def gain_of_two_cores() -> float:
    """What the machine allows. Two virtual cores may be one real one."""
    loop = "counts = {}\nfor number in range(10**7): counts[number & 1023] = number"

    def run(copies: int) -> None:
        for process in [subprocess.Popen([sys.executable, "-c", loop]) for _ in range(copies)]:
            process.wait()

    times = [[best_time(partial(run, copies), 1) for copies in (1, 2)] for _ in range(5)]
    return median(2 * alone / together for alone, together in times)
