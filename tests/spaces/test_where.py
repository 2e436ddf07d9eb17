"""Spaces that a test narrows: by `where`, or by a `CategoricalSpace`'s `feasible`."""

from itertools import combinations, islice, pairwise

import numpy as np
import pytest

from simnas import (
    CategoricalSpace,
    Float,
    InputError,
    Int,
    ParameterSpace,
    Search,
    check_space,
    get_space,
)

WIDTHS = [2**power for power in range(3, 11)]
LAYERS = {f"w{layer}": WIDTHS for layer in range(7)}


def narrows(cell):
    return all(a > b for a, b in pairwise(cell[name] for name in LAYERS))


@pytest.mark.parametrize("name", ["101", "201", "301"])
def test_a_search_keeps_to_chained_limits(name):
    whole, rng = get_space(name), np.random.default_rng(0)
    low, high = np.quantile([whole.sample(rng).parameters for _ in range(99)], [0.3, 0.7])
    space = whole.where(lambda c: c.parameters >= low).where(lambda c: c.parameters <= high)
    search = Search(space, direction="maximize")
    search.run(lambda cell: cell.multiply_adds, 20)
    assert all(low <= trial.cell.parameters <= high for trial in search.trials)
    with pytest.raises(InputError, match=r"feasible|excluded"):
        whole.where(lambda cell: cell.parameters < low).cell(search.best.cell)
    assert whole.cell(search.best.cell) == search.best.cell


@pytest.mark.parametrize("algorithm", ["subo", "rs", "re", "ls", "de"])
@pytest.mark.parametrize("kind", [CategoricalSpace, get_space])
def test_eight_cells_in_two_million_are_all_trained(kind, algorithm):
    search = Search(kind(LAYERS).where(narrows), algorithm, direction="maximize")
    search.run(lambda cell: sum(cell.values()), 9)
    found = {tuple(trial.cell.values()) for trial in search.trials}
    assert found == set(combinations(reversed(WIDTHS), 7))


def test_rare_cells_are_found_beside_a_range_and_under_a_condition():
    extra = {"rate": Float(0, 1), "top": Int(1, 99, when={"w0": 1024})}
    space = get_space(LAYERS | extra).where(lambda c: narrows(c) and c.get("top") == 7)
    rng = np.random.default_rng(0)
    cells = [space.sample(rng) for _ in range(60)]
    assert all(narrows(cell) and cell["top"] == 7 for cell in cells)
    assert len({cell["rate"] for cell in cells}) == 60


def test_a_test_that_needs_the_real_cell_gets_it():
    whole = CategoricalSpace({name: range(30) for name in "abc"})
    allowed = {whole.cell({"a": 1, "b": 2, "c": 3})}
    assert set(whole.where(allowed.__contains__).cells()) == allowed


def test_a_space_without_cells_says_so():
    with pytest.raises(InputError, match=r"no cell .* is feasible"):
        Search(get_space(LAYERS).where(lambda cell: cell["w0"] < 0), direction="maximize").ask()


def test_a_move_takes_along_the_changes_that_it_needs():
    space = CategoricalSpace(
        {"n": range(4), "way": ["adam", "sgd"], "m": [None, 0.5, 0.9], "look": [None, "ahead"]},
        lambda cell: (cell["way"] == "adam") == (cell["m"] is None) == (cell["look"] is None),
    )
    check_space(space)
    for cell in space.cells():
        assert any(
            other["way"] != cell["way"] and other["n"] == cell["n"]
            for other in space.neighbours(cell)
        )


def test_a_few_neighbours_of_very_many_cost_only_a_few_tests():
    tested, rng = [], np.random.default_rng(0)
    space = CategoricalSpace({name: range(10_000) for name in "ab"}, lambda c: not tested.append(c))
    assert len(set(islice(space.shuffled_neighbours(space.sample(rng), rng), 16))) == 16
    assert len(tested) == 1 + 16
    check_space(CategoricalSpace({"a": range(1100)}), samples=2)


def total(cell):
    return sum(cell.values())


def wide_search(limit, algorithm="subo", where=None):
    space = ParameterSpace({f"w{layer}": [16, 32, 64, 128, 256] for layer in range(50)})
    space = space.where(where) if where else space
    aims = {"metrics": {"size": total}, "limits": {"size": limit}}
    return Search(space, algorithm, direction="maximize", **aims)


@pytest.mark.parametrize("algorithm", ["subo", "rs", "re", "ls"])
@pytest.mark.parametrize("limit", [(None, 1800), (10_000, None), (1500, 1600)])
def test_a_search_starts_under_a_limit_that_no_random_cell_meets(algorithm, limit):
    search = wide_search(limit, algorithm)
    search.run(lambda cell: cell["w0"], 15)
    sizes = [total(trial.cell) for trial in search.trials]
    assert len({trial.cell for trial in search.trials}) == 15
    assert (limit[0] or 0) <= min(sizes) and max(sizes) <= (limit[1] or np.inf)


def test_a_descent_keeps_to_the_test_of_the_space_too():
    search = wide_search((None, 1800), "rs", where=lambda cell: cell["w0"] >= 128)
    search.run(lambda cell: 0, 10)
    assert all(trial.cell["w0"] >= 128 and total(trial.cell) <= 1800 for trial in search.trials)
