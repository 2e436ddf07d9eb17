import os
from pathlib import Path

import pytest

# Before Numba is imported: an index out of bounds fails a test instead of passing unseen.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # the tests run in two processes

from simnas import get_space, load_benchmark
from simnas.algorithms import bananas


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SIMNAS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def quick_bananas(monkeypatch):
    """The tests that every algorithm must pass would spend minutes in its training."""
    monkeypatch.setattr(bananas, "_NETWORK", bananas._NETWORK._replace(hidden=(20, 20), epochs=20))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SIMNAS_TEST_DATA"):
        pytest.skip(
            "needs real data: set SIMNAS_TEST_DATA to the folder that docs/data.md describes"
        )
    return Path(os.environ["SIMNAS_TEST_DATA"]).absolute()


@pytest.fixture(scope="session")
def space():
    return get_space("101")


@pytest.fixture(scope="session")
def builtin(private_cache):
    return load_benchmark("101", seed=0)


@pytest.fixture(scope="session")
def real_table(real_data, private_cache):
    return load_benchmark("101", real_data / "nb101/mean_test.csv.gz", seed=0)
