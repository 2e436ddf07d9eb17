"""Keeps linear algebra on one thread while a Gaussian process works on its small matrices.

NumPy and SciPy each bring a BLAS library, whose threads spin while they wait for work. A search
alternates between the two many times in a turn, so each one's idle threads take the cores from the
other's. On two cores a turn is then several times slower than on one thread.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401 (its library must be loaded before the libraries are listed)
from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, and searches in several threads may overlap. So the first
# to come sets it, and the last to go lifts it.
_lock = Lock()
_limit = ExitStack()
_holders = 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread in a block or a function. The user's own setting returns after."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
