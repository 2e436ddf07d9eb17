"""SuBO, the default search."""

import zlib

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from simnas import CategoricalSpace, Float, Int, ParameterSpace, Search, get_space
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.search.budget import Budget
from simnas.surrogates.forecast import Forecast


@pytest.mark.parametrize("lead", [-60.0, -26.0, -24.0, -3.0, 0.0, 2.0])
def test_the_expected_improvement_is_the_integral(lead):
    # The density is taken relative to its value at 0, which would underflow.
    relative, _ = quad(lambda gain: gain * np.exp(lead * gain - gain**2 / 2), 0, np.inf)
    expected = np.log(3 * relative) + norm.logpdf(lead)
    (found,) = Forecast(np.array([3 * lead]), np.array([3.0])).log_expected_improvement(0.0)
    assert found == pytest.approx(expected, abs=1e-4)


def branin(cell):
    x, y = cell["x"], cell["y"]
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_it_homes_in_on_branins_optimum_among_idle_parameters_in_any_unit(unit):
    space = {"x": Float(-5, 10), "y": Float(0, 15), "idle": Float(0, 1), "also": Int(1, 50)}
    best = Search(space, direction="minimize").run(lambda cell: unit * branin(cell), 60)
    assert best.value / unit == pytest.approx(0.397887, abs=0.01)


def test_absurd_losses_at_random_do_not_mislead_it():
    def loss(cell):
        return 1e9 if zlib.crc32(str(cell).encode()) % 100 < 15 else branin(cell)

    space = {"x": Float(-5, 10), "y": Float(0, 15)}
    assert Search(space, direction="minimize").run(loss, 60).value < 0.41


def test_among_ranges_it_fails_less_than_chance_and_finds_the_optimum_at_the_edge():
    def merit(cell):
        return np.nan if cell["a"] * cell["b"] > 0.25 else cell["a"] * cell["b"] - cell["c"] ** 2

    search = Search(dict.fromkeys("abc", Float(0, 1)), direction="maximize")
    assert search.run(merit, 50).value > 0.235
    assert sum(trial.state == "failed" for trial in search.trials) < 0.4 * 50


def test_it_chooses_a_graph_and_its_rate_together():
    space = ParameterSpace({"cell": get_space("201"), "rate": Float(1e-5, 1, log=True)})

    def merit(cell):
        return str(cell["cell"]).count("conv_3x3") - (np.log10(cell["rate"]) + 3) ** 2

    assert Search(space, direction="maximize").run(merit, 60).value > 5.9


def test_it_finds_the_branch_that_few_cells_have():
    space = CategoricalSpace(
        {"kind": ["rare", "common"], "extra": [None, 1, 2, 3, 4], "size": range(12)},
        feasible=lambda cell: (cell["kind"] == "rare") == (cell["extra"] is None),
    )
    for seed in range(5):
        search = Search(space, direction="maximize", seed=seed)
        assert "rare" in {search.ask().cell["kind"] for _ in range(3)}


@pytest.mark.parametrize("value", [0.0, -1e308])
def test_a_flat_objective_is_searched_without_a_warning(value, recwarn):
    search = Search({"x": Float(0, 1), "kind": ["a", "b"]}, direction="maximize")
    search.run(lambda cell: value, 25)
    assert len({trial.cell for trial in search.trials}) == 25
    assert not recwarn.list


def test_pending_trials_spread_out():
    search = Search({"x": Float(0, 1), "y": Float(0, 1)}, direction="maximize")
    search.run(lambda cell: np.sin(9 * cell["x"]) * np.cos(7 * cell["y"]), 10)
    points = np.array([list(search.ask().cell.values()) for _ in range(6)])
    assert (np.linalg.norm(points[:, None] - points, axis=2) + np.eye(6)).min() > 0.01


def test_subo_beats_local_search_on_real_data(real_table):
    def mean(name):
        runs = (
            run_search(real_table, Configuration(name), Budget(8e4), seed) for seed in range(30)
        )
        return 100 * np.mean([run.test for run in runs])

    assert mean("subo") > max(94.02, mean("ls") + 0.1)


def test_subo_prefers_cheap_cells_when_the_budget_is_time():
    space = CategoricalSpace(
        {"cost": [1, 10, 100, 1000], **dict.fromkeys("abcde", tuple("uvwxyz"))}
    )

    def mean_log_cost(**budget):
        searches = [Search(space, "subo", direction="maximize", seed=seed) for seed in range(5)]
        for search in searches:
            search.run(
                lambda cell: {"value": cell.picks[1:].count(0), "seconds": cell["cost"]},
                queries=60,
                **budget,
            )
        return np.mean([np.log10(trial.seconds) for search in searches for trial in search.trials])

    assert mean_log_cost(seconds=1e9) < mean_log_cost() - 0.3


def test_subo_never_waits_and_outlasts_its_memory():
    search = Search(
        CategoricalSpace({name: range(5) for name in "abcd"}), "subo", direction="maximize"
    )
    search.run(lambda cell: sum(cell.values()), 10)
    for trial in [search.ask() for _ in range(80)]:
        search.tell(trial, sum(trial.cell.values()))
    search.run(lambda cell: sum(cell.values()) if cell["a"] else np.nan, 1000)
    assert len({trial.cell for trial in search.trials}) == len(search.trials) == 625
