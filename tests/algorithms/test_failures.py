"""No algorithm is drawn into a region that fails, though the best cells lie next to it."""

import zlib

import numpy as np
import pytest

from simnas import CategoricalSpace, Search, load_benchmark
from simnas.spaces.nb101.size import parameter_count
from tests.example_spaces import ANY_SPACE, OF_A_POOL

SPACE = CategoricalSpace(
    {"heads": range(1, 6), "layers": range(1, 6), **dict.fromkeys("pqrst", ("x", "y", "z"))}
)
QUERIES, SEEDS = 60, range(10)
REGIONS = {
    "option": lambda cell: cell["heads"] == 5,
    "size": lambda cell: cell["heads"] * cell["layers"] > 15,
    "pair": lambda cell: cell["p"] == "z" and cell["layers"] > 2,
}


def quality(cell):
    extras = sum("xyz".index(cell[name]) * (at + 1) for at, name in enumerate("pqrst"))
    return cell["heads"] + 0.9 * cell["layers"] + extras / 10


def unless(fails, value_of=quality):
    return lambda cell: np.nan if fails(cell) else value_of(cell)


def failed(search):
    return sum(trial.state == "failed" for trial in search.trials)


def failures_and_best(
    name, objective, space=SPACE, queries=QUERIES, seeds=SEEDS, typical=np.mean, **settings
):
    searches = [Search(space, name, direction="maximize", seed=seed, **settings) for seed in seeds]
    best = [search.run(objective, queries).value for search in searches]
    return np.mean([failed(search) for search in searches]), typical(best)


def share_of(fails):
    return np.mean([fails(cell) for cell in SPACE.cells()])


@pytest.mark.parametrize("region", REGIONS)
def test_subo_fails_less_than_chance_and_finds_the_best_cells_beside_a_region(region):
    objective = unless(REGIONS[region])
    failures, best = failures_and_best("subo", objective, seeds=range(10))
    assert failures < QUERIES * share_of(REGIONS[region])
    assert best >= np.nanquantile([objective(cell) for cell in SPACE.cells()], 0.998)


@pytest.mark.parametrize("region", REGIONS)
@pytest.mark.parametrize("name", [name for name in ANY_SPACE if name not in ("rs", "subo")])
def test_no_algorithm_is_drawn_into_a_region(name, region):
    failures, _ = failures_and_best(name, unless(REGIONS[region]))
    assert failures < QUERIES * share_of(REGIONS[region])


@pytest.mark.parametrize("name", [*sorted(set(OF_A_POOL) - {"cate-rs"}), "ls-unpruned"])
def test_no_search_of_101_is_drawn_into_the_region_of_its_best_cells(name, builtin):
    objective = unless(
        lambda cell: parameter_count(cell.key) > 1e7, lambda cell: builtin.mean(cell).valid
    )
    task = {"space": "101", "queries": 80}
    if name in OF_A_POOL:
        task["subset"] = "six-vertices"
    failures, _ = failures_and_best(name, objective, seeds=range(8), **task)
    blind = "cate-rs" if name in OF_A_POOL else "rs"
    by_chance, _ = failures_and_best(blind, objective, seeds=range(40), **task)
    assert failures < by_chance


@pytest.mark.parametrize("share", [0.15, 0.5])
def test_random_failures_do_not_scare_subo_off(share):
    objective = unless(lambda cell: zlib.crc32(str(cell).encode()) < share * 2**32)
    best = np.median(
        [
            Search(SPACE, direction="maximize", seed=seed).run(objective, QUERIES).value
            for seed in range(21)
        ]
    )
    assert best == np.nanmax([objective(cell) for cell in SPACE.cells()])


def test_subo_heads_for_what_works_where_nearly_everything_fails():
    failures, _ = failures_and_best("subo", unless(lambda c: c["heads"] * c["layers"] > 1))
    assert failures < QUERIES / 2  # Random search fails 96% of the time.


def test_subo_heeds_the_failures_of_a_warm_start_while_trials_are_pending():
    search, fails, rng = (
        Search(SPACE, direction="maximize"),
        REGIONS["option"],
        np.random.default_rng(0),
    )
    for cell in dict.fromkeys(SPACE.sample(rng) for _ in range(60)):
        search.add(cell, unless(fails)(cell))
    cells = [search.ask().cell for _ in range(16)]
    assert len(set(cells)) == 16
    assert max(cell["heads"] for cell in cells) == 4


@pytest.mark.parametrize("name", ["subo", "suade-wa", "suals-wa", "bananas", "ls", "re", "de"])
def test_risky_cells_are_still_trained_once_no_other_is_left(name):
    search = Search(CategoricalSpace(dict.fromkeys("abc", range(4))), name, direction="maximize")
    for _ in range(64):
        trial = search.ask()
        search.tell(trial, np.nan if trial.cell["a"] > 1 else sum(trial.cell.values()))
    assert (len(search.trials), failed(search)) == (64, 32)


def test_subo_keeps_under_a_limit_of_size_on_the_real_table(real_data):
    table = load_benchmark("101", real_data / "nb101/mean_test.csv.gz")
    objective = unless(
        lambda cell: parameter_count(cell.key) > 1e7, lambda cell: table.mean(cell).valid
    )
    # About one run in ten avoids too much, and ends far behind. So this compares medians.
    ours, chance = (
        failures_and_best(name, objective, "101", 100, typical=np.median) for name in ("subo", "rs")
    )
    assert ours[0] < chance[0]
    assert ours[1] > chance[1]
