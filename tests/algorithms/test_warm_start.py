"""Every algorithm that learns at all learns from results that it did not ask for."""

import numpy as np
import pytest

from simnas import Float, Search, get_space
from simnas.algorithms.catalogue import METHODS
from tests.example_spaces import OF_A_POOL

BLIND = {"rs", "cate-rs"}


def first_cells(space, name, seed, earlier, objective, count, **settings):
    search = Search(space, name, direction="maximize", seed=seed, **settings)
    for cell, value in earlier:
        search.add(cell, value)
    asked = []
    for _ in range(count):
        trial = search.ask()
        search.tell(trial, objective(trial.cell))
        asked.append(trial.cell)
    return asked


def gains(space, name, objective, count=10, **settings):
    """Say how much better the first trials are after true results than after the opposite ones."""
    gained = []
    for seed in range(3):
        cells = dict.fromkeys(get_space(space).samples(150, np.random.default_rng(seed)))
        means = []
        for sign in (1, -1):
            earlier = [(cell, sign * objective(cell)) for cell in cells]
            asked = first_cells(space, name, seed, earlier, objective, count, **settings)
            assert cells.keys().isdisjoint(asked)
            means.append(np.mean([objective(cell) for cell in asked]))
        gained.append((means[0] - means[1]) / np.std([objective(cell) for cell in cells]))
    return np.mean(gained)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_follows_the_values_of_a_warm_start(name):
    def convolutions(cell):
        return cell.operations.count("conv3x3-bn-relu") - cell.operations.count("maxpool3x3")

    settings = {"subset": "six-vertices"} if name in OF_A_POOL else {}
    gain = gains("101", name, convolutions, **settings)
    assert gain == 0 if name in BLIND else gain > 0.5


@pytest.mark.parametrize(
    ("sampler", "settings"),
    [
        ("TPESampler", {}),
        ("NSGAIISampler", {"population_size": 10}),
        ("NSGAIIISampler", {"population_size": 10}),
    ],
)
def test_a_sampler_of_optunas_follows_them_too(sampler, settings):
    pytest.importorskip("optuna")
    space = {name: Float(0, 1) for name in "abcd"}
    assert gains(space, f"optuna:{sampler}", lambda cell: sum(cell.values()), **settings) > 0.5
