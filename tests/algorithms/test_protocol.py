from math import inf, nan

import numpy as np
import pytest

from simnas.algorithms.base import Stepwise
from simnas.algorithms.result import FAILED, Result
from simnas.spaces.categorical import CategoricalSpace

SPACE = CategoricalSpace({"depth": range(10)})


class AsksTwice(Stepwise):
    """Asks for each cell a second time before it goes on."""

    def steps(self):
        while True:
            cells = self.random_cells(1)
            yield cells
            yield cells


def test_a_repeat_is_recalled_and_not_proposed(monkeypatch):
    algorithm, recalled = AsksTwice(SPACE, np.random.default_rng(0)), []
    first = algorithm.propose()
    algorithm.learn(first, Result(0.5))
    assert algorithm.recall(first) == 0.5
    monkeypatch.setattr(algorithm, "recall", recalled.append)
    assert algorithm.propose() != first
    assert recalled == [first]


@pytest.mark.parametrize("value", [nan, inf, -inf])
def test_a_value_that_is_not_finite_is_a_failure(value):
    algorithm = AsksTwice(SPACE, np.random.default_rng(0))
    cell = algorithm.propose()
    algorithm.observe(cell, value)
    assert (algorithm.values, algorithm.pending) == ({cell: FAILED}, set())
