import math
import pickle
import random

import numpy as np
import pytest

from simnas import CategoricalSpace, Exhausted, InputError, Search, Waiting, load_benchmark
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.search.budget import Budget
from tests.algorithms.test_contract import Altered
from tests.example_spaces import ANY_SPACE

each_algorithm = pytest.mark.parametrize("name", ANY_SPACE)
GRID = CategoricalSpace({name: range(6) for name in "abcde"})


def bowl(cell):
    return sum((value - 2.2 - at / 7) ** 2 for at, value in enumerate(cell.values()))


def cells_of(search):
    return [trial.cell for trial in search.trials]


@each_algorithm
@pytest.mark.parametrize("bench", ["101", "301"])
def test_paper_settings_ask_what_the_figures_runs_did(name, bench):
    benchmark = Altered(load_benchmark(bench))
    run_search(benchmark, Configuration(name), Budget(queries=70), seed=4)
    search = Search(bench, name, seed=4, settings="paper")
    search.run(benchmark.mean, queries=70)
    assert cells_of(search) == benchmark.paid


@each_algorithm
def test_the_objectives_scale_and_direction_do_not_matter(name, builtin):
    forms = [
        ("maximize", lambda accuracy: accuracy),
        ("maximise", lambda accuracy: 100 * accuracy),
        ("minimize", lambda accuracy: 1e6 - 1e3 * math.log(accuracy)),
    ]
    asked = []
    for direction, form in forms:
        search = Search("101", name, direction=direction)
        best = search.run(lambda cell, form=form: form(round(builtin.mean(cell).valid, 6)), 80)
        asked.append((cells_of(search), best.cell))
    assert asked[0] == asked[1] == asked[2]


@each_algorithm
def test_trials_may_be_pending_and_told_in_any_order(name):
    search, shuffler, most = Search(GRID, name, direction="minimize"), random.Random(0), 0
    while len(search.trials) < 120:
        try:
            while len(search.pending) < 7:
                search.ask()
        except Waiting:
            assert search.pending
        most = max(most, len(search.pending))
        trial = pickle.loads(pickle.dumps(shuffler.choice(search.pending)))
        search.tell(trial, bowl(trial.cell))
    assert (most, len(set(cells_of(search)))) == (7, 120)
    assert search.best.value == min(map(bowl, cells_of(search)))


@each_algorithm
@pytest.mark.parametrize("options", [1, 2, 4])
def test_a_tiny_space_ends_cleanly_even_with_failures(name, options, caplog):
    def objective(cell):
        return {1: lambda: 1 / 0, 2: lambda: math.nan}.get(cell["a"], lambda: bowl(cell))()

    search = Search(
        CategoricalSpace({key: range(options) for key in "abc"}), name, direction="maximize"
    )
    search.run(objective, queries=1000)
    assert len(set(cells_of(search))) == len(search.trials) == options**3
    for trial in search.trials:
        assert (trial.state == "failed") == (trial.value is None) == (trial.cell["a"] in (1, 2))
    assert ("ZeroDivisionError" in caplog.text) == (options > 1)
    with pytest.raises(Exhausted):
        search.ask()


@pytest.mark.parametrize("name", sorted(set(ANY_SPACE) - {"rs"}))
@pytest.mark.parametrize("before", [0, 15])
def test_a_warm_start_is_used_and_not_paid_for_again(name, before):
    space = CategoricalSpace({f"x{at}": list("abcdef") for at in range(16)})
    rng = np.random.default_rng(0)
    earlier = [
        space.cell(
            {key: "abcdef"[(rng.random() < 0.3) * rng.integers(6)] for key in space.layout.names}
        )
        for _ in range(40)
    ]

    def matches(cell):
        return cell.picks.count(0)

    search = Search(space, name, direction="maximize", seed=1)
    search.run(matches, before)
    for cell in earlier * 2:
        search.add(dict(cell), matches(cell))
    search.run(matches, before + 60)
    assert set(earlier).isdisjoint(cells_of(search))
    # Random cells match 2.7. A search that has the optimum is free to look elsewhere.
    assert search.best.value == 16 or np.mean([trial.value for trial in search.trials[-20:]]) > 9.5


def test_a_budget_of_seconds():
    search = Search(GRID, "rs", direction="maximize")
    search.run(lambda cell: {"value": bowl(cell), "seconds": 100}, seconds=950)
    assert len(search.trials) == 10


def test_trials_told_from_elsewhere_count_towards_a_run():
    def objective(cell):
        search.tell(search.ask(), 0)
        return bowl(cell)

    search = Search(GRID, "rs", direction="maximize")
    search.run(objective, queries=10)
    assert len(search.trials) == 10


def test_a_result_of_the_wrong_form_leaves_its_trial_to_the_next_run():
    search = Search(GRID, "rs", direction="maximize")
    with pytest.raises(InputError, match="one number"):
        search.run(lambda cell: "0.9", queries=1)
    (refused,) = search.pending
    assert search.run(bowl, queries=1) is refused


def test_ctrl_c_loses_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    search = Search(GRID, "suals-wa", direction="maximize")
    search.run(bowl, 12)
    with pytest.raises(KeyboardInterrupt):
        search.run(interrupt, 30)
    (interrupted,) = search.pending
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GRID, "feature_table", interrupt)  # inside the algorithm, this time
        search.run(bowl, 30)
    search.run(bowl, 30)
    assert search.trials[12] is interrupted
    assert len(set(cells_of(search))) == 30


def test_wrong_calls_are_refused_and_lose_nothing():
    search = Search(GRID, "rs", direction="maximize")
    trial = search.ask()
    for call, cause in [
        (
            lambda: search.tell(Search(GRID, "rs", direction="maximize").ask(), 1),
            "not a trial of this search",
        ),
        (lambda: search.tell(trial.cell, 1), "not a trial of this search"),
        (lambda: search.tell(trial, "0.9"), "one number"),
        (lambda: search.tell(trial, None), "one number"),
        (lambda: search.tell(trial, 1, seconds=-1), "seconds"),
        (lambda: search.add(trial.cell, 1), "already has"),
        (lambda: search.add("z=1", 1), "unknown parameter"),
        (lambda: search.run(bowl), "queries or seconds"),
        (lambda: Search(GRID, "sudae-wa", direction="maximize"), "Did you mean 'suade-wa'"),
        (lambda: Search(GRID, direction="up"), "unknown direction"),
        (lambda: Search(GRID, direction="maximize", settings="best"), "paper"),
        (lambda: Search(GRID, direction="maximize", seed=-1), "seed"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    search.tell(trial, np.float32(0.5))
    with pytest.raises(InputError, match="told already"):
        search.tell(trial, 0.7)
    assert (search.best.value, trial.state) == (0.5, "complete")
