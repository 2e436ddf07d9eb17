"""A search's own linear algebra gets one thread, and the user's code keeps its own setting."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from simnas import Search
from simnas.support.blas_threads import one_blas_thread
from simnas.surrogates import posterior


def thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if thread_counts() != {2}:
            pytest.skip("this BLAS cannot be given two threads")
        yield


@pytest.mark.parametrize("algorithm", ["subo", "suals-gp"])
def test_the_model_gets_one_thread_and_the_objective_two(algorithm, monkeypatch):
    in_model, in_objective, factorise = set(), set(), posterior.dtrtrs

    def watched(*arguments, **keywords):
        in_model.add(min(thread_counts()))
        return factorise(*arguments, **keywords)

    def objective(cell):
        in_objective.update(thread_counts())
        return -abs(cell["depth"] - 3) - abs(cell["width"] - 5)

    monkeypatch.setattr(posterior, "dtrtrs", watched)
    Search({"depth": range(9), "width": range(9)}, algorithm, direction="maximize").run(
        objective, 30
    )
    assert (in_model, in_objective) == ({1}, {2})


def test_overlapping_holders_lift_the_limit_in_any_order():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert 1 in thread_counts()
    second.__exit__(None, None, None)
    assert thread_counts() == {2}


def test_an_error_lifts_the_limit():
    with pytest.raises(KeyboardInterrupt), one_blas_thread():
        raise KeyboardInterrupt
    assert thread_counts() == {2}
