"""How `tools.benchmark` times a function or a whole command."""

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
    """One line of a table: what was measured, our figure, and that of a peer if there is one."""

    what: str
    simnas: str
    peer: str = ""


class Cost(NamedTuple):
    """The wall time and the memory that a command took."""

    seconds: float
    megabytes: float
    """This is the peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost_of(scratch: Path, *arguments: object, checkout: Path = PACKAGE.parent) -> Cost:
    """Run Python with `arguments`, keeping converted data and compiled kernels in `scratch`."""
    caches = {"SIMNAS_CACHE": str(scratch / "data"), "NUMBA_CACHE_DIR": str(scratch / "kernels")}
    scratch.mkdir(exist_ok=True)
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=checkout, env=os.environ | caches, capture_output=True, text=True
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    *_, seconds, kilobytes = result.stdout.split()  # The launcher prints last.
    return Cost(float(seconds), float(kilobytes) / 1024)


def best_time(function: Callable[[], object], repeats: int = 7) -> float:
    """Return the seconds of the quickest call, which other work disturbed the least."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


def gain_of_two_cores() -> float:
    """Return the most that a second process gains here. Two virtual cores may be one real one."""
    loop = "counts = {}\nfor number in range(10**7): counts[number & 1023] = number"

    def run(copies: int) -> None:
        processes = [subprocess.Popen([sys.executable, "-c", loop]) for _ in range(copies)]
        for process in processes:
            process.wait()

    gains = []
    for _ in range(5):
        alone = best_time(partial(run, 1), repeats=1)
        together = best_time(partial(run, 2), repeats=1)
        gains.append(2 * alone / together)
    return median(gains)
