"""Puts a second core to work on a first run, which would otherwise compile on one."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from simnas.algorithms.catalogue import make_algorithm, paper_settings
from simnas.experiments.studies.paper import PAPERS_ALGORITHMS
from simnas.spaces import get_space
from simnas.support.garbage import collect_rarely
from simnas.support.jit import nothing_is_compiled

_TRIALS = 45
_IDLE_SECONDS = 1  # The process ends by itself, even if the command is killed.


@contextmanager
def compiling_searches(space: str, jobs: int) -> Iterator[None]:
    """While the block runs, have another process compile the paper's searches on that space.

    The block never waits for it, but loads what it has compiled so far, and compiles the rest.
    """
    if effective_n_jobs(jobs) == 1 or not nothing_is_compiled():
        yield
        return
    executor = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=collect_rarely)
    executor.submit(_search_on_noise, space)
    try:
        yield
    finally:
        executor.shutdown(kill_workers=True)


def _search_on_noise(name: str) -> None:
    """Run each search briefly. Its values are random, since no benchmark is open yet."""
    rng = np.random.default_rng(0)
    for algorithm in PAPERS_ALGORITHMS:
        search = make_algorithm(algorithm, get_space(name), 0, paper_settings(algorithm, name))
        for _ in range(_TRIALS):
            search.observe(search.propose(), rng.random())
