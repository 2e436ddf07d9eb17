from contextlib import ExitStack
from functools import cache, partial

import cloudpickle
import pytest

from tests.search.executors import kinds
from tests.search.executors.kinds import run_in, users_executor


@pytest.fixture(autouse=True)
def helpers_by_value(request):
    """A worker would take seconds to import a test's module for the sake of one function."""
    for module in (request.module, kinds):
        cloudpickle.register_pickle_by_value(module)
    yield
    for module in (request.module, kinds):
        cloudpickle.unregister_pickle_by_value(module)


@pytest.fixture(autouse=True)
def no_doubt(monkeypatch):
    """The tests of SIGTERM run programs of their own, which keep the real wait."""
    monkeypatch.setattr("simnas.search.loop.SECONDS_OF_DOUBT", 0)


@pytest.fixture(scope="module")
def executor_of():
    """Pools and clusters are slow to start, so a file's tests share them."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(users_executor(kind)))


@pytest.fixture
def run(kind, executor_of, tmp_path):
    return partial(run_in, kind, executor_of(kind), tmp_path)
