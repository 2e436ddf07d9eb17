"""`ParameterSpace`: its ranges, conditions and parts."""

import math
import pickle

import numpy as np
import pytest
from scipy.stats import kstest

from simnas import (
    CategoricalSpace,
    Choice,
    Float,
    InputError,
    Int,
    ParameterSpace,
    Part,
    Predictor,
    Search,
    check_space,
    draw_cell,
    get_space,
)
from simnas.spaces.base import Gene

TRAINING = {
    "rate": Float(1e-5, 1e-1, log=True),
    "layers": Int(1, 11),
    "optimiser": ["sgd", "adam"],
    "momentum": Float(0, 1, when={"optimiser": ["sgd"]}),
}
ADAM = {"rate": 1e-4, "layers": 3, "optimiser": "adam"}
NESTED = {
    "c": Int(0, 4, step=2, when={"b": [0.1, 0.3]}),
    "a": ["x", "y"],
    "b": Float(0, 0.3, step=0.1, when={"a": "x"}),
    "d": Choice([True, False], when={"a": "x", "c": 4}),
}


def draws(parameters, count=2000):
    space, rng = get_space(parameters), np.random.default_rng(0)
    return space.decode_many(rng.random((count, space.dimensions)))


def test_ranges_are_drawn_evenly_on_their_own_scale():
    cells = draws(TRAINING)
    assert kstest([math.log10(cell["rate"]) for cell in cells], "uniform", (-5, 4)).pvalue > 0.01
    assert {cell["layers"] for cell in cells} == set(range(1, 12))
    middle = get_space({"width": Int(1, 1000, log=True)}).decode([0.5])
    assert middle["width"] == round(math.sqrt(0.5 * 1000.5))
    assert all(("momentum" in cell) == (cell["optimiser"] == "sgd") for cell in cells)


def test_values_are_plain_and_steps_are_round():
    cells = draws({"a": Float(-0.3, 0.3, step=0.1), "b": np.arange(2), "c": Int(np.int8(1), 2.0)})
    assert {repr(cell["a"]) for cell in cells} == {
        "-0.3",
        "-0.2",
        "-0.1",
        "0.0",
        "0.1",
        "0.2",
        "0.3",
    }
    assert {tuple(map(type, cell.values())) for cell in cells} == {(float, int, int)}


def test_nested_conditions_are_counted_and_listed():
    space = ParameterSpace(NESTED)
    # There is y, then x with two idle values of b, and x with two that have c = 0, 2 or 4 (twice).
    assert space.size == len(set(space.cells())) == 1 + 2 + 2 * 4
    assert set(space.cells()) == set(draws(NESTED))
    assert space.genes()[2] == Gene("c", 3, when=((1, frozenset({1, 3})),))


@pytest.mark.parametrize(
    "parameters",
    [
        NESTED,
        {"fixed": Float(2, 2), "one": Int(3, 3, log=True), "x": Int(-(10**9), 10**9)},
        {"graph": get_space("201").where(lambda cell: cell.parameters < 5e5), "x": [1, 2]},
        {"inner": Part(ParameterSpace(NESTED), when={"n": 1}), "n": Int(1, 4, log=True)},
    ],
)
def test_the_space_keeps_the_rules(parameters):
    check_space(parameters, samples=12)


def test_a_users_value_is_kept_exactly_and_an_inactive_one_is_dropped():
    space = ParameterSpace(TRAINING)
    cell = space.cell({**ADAM, "rate": 3e-4, "momentum": 0.5})
    assert cell == {**ADAM, "rate": 3e-4}
    assert space.parse(str(cell)) == pickle.loads(pickle.dumps(cell)) == cell
    assert space.with_numbers(cell, np.nan_to_num(space.coordinates([cell]).numbers[0])) == cell


def test_moves_double_in_length_and_cross_to_the_other_branch():
    space = ParameterSpace(TRAINING)
    neighbours = space.neighbours(space.cell(ADAM))
    assert {cell["layers"] for cell in neighbours} - {3} == {1, 2, 4, 5, 7, 11}
    assert {**ADAM, "optimiser": "sgd", "momentum": 0.5} in neighbours


def test_coordinates_include_those_of_a_part():
    inner = CategoricalSpace({"width": [64, 16, 32]})
    graph = Part(get_space("201"), when={"optimiser": "sgd"})
    space = ParameterSpace({**TRAINING, "inner": inner, "graph": graph})
    cell = space.cell({**ADAM, "inner": {"width": 64}})
    numbers, categories, (tallies, levels) = space.coordinates([cell])
    np.testing.assert_allclose(numbers, [[0.25, 0.2, np.nan, 1]])
    assert categories.tolist() == [[1, *[-1] * 6]]  # The graph's six edges are inactive.
    assert not (tallies.any() or levels.any())
    assert space.coordinates([]).parts[1].shape == (0, levels.shape[1])

    wanted = np.array([0.5, 0.77, 0.1, 0.4])
    np.testing.assert_allclose(space.snapped(wanted[None]), [[0.5, 0.8, 0.1, 0.5]])
    moved = space.with_numbers(cell, wanted)
    assert moved == {**ADAM, "rate": pytest.approx(1e-3), "layers": 9, "inner": {"width": 32}}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"lr": (1e-5, 0.1)}, r"Float\(1e-05, 0.1\).*\[1e-05, 0.1\]"),
        (lambda: {"n": (1, 8)}, r"Int\(1, 8\).*\[1, 8\]"),
        (lambda: {"x": Float(2, 1)}, "wrong way round"),
        (lambda: {"x": Float(0, 1, log=True)}, "above 0"),
        (lambda: {"x": Float(0, math.nan)}, "finite"),
        (lambda: {"x": Float(0, 1, step=0.3)}, "end it at 0.9"),
        (lambda: {"x": Float(1e16, 1e16 + 10, step=1)}, "widen the step"),
        (lambda: {"x": Int(0, 10**7 + 1, step=10**7)}, "end it at 10000000"),
        (lambda: {"x": Int(0, 1.5)}, "use a Float"),
        (lambda: {"x": 3}, "a list of one"),
        (lambda: {"x": []}, "x: a choice needs"),
        (lambda: {"x": Int(0, 1, when={"y": 1})}, "`when` of x.*parameter 'y'"),
        (lambda: {"x": Int(0, 1, when={"y": "b"}), "y": ["a"]}, "option 'b'"),
        (lambda: {"x": Int(0, 1, when={"y": 1}), "y": Float(0, 1)}, "use `where`"),
        (lambda: {"x": Int(0, 1, when={"y": (1, 5)}), "y": Int(0, 9)}, "or a range"),
        (lambda: {"x": Int(0, 1, when={"y": 1}), "y": Int(0, 1, when={"x": 1})}, "circle"),
    ],
)
def test_a_wrong_definition_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        ParameterSpace(make())


@pytest.mark.parametrize(
    "change",
    [
        {"rate": 1},
        {"rate": "nan"},
        {"layers": 2.5},
        {"layers": True},
        {"optimiser": "sgd"},
        {"z": 1},
    ],
)
def test_a_wrong_cell_is_refused(change):
    with pytest.raises(InputError, match="is not a cell"):
        ParameterSpace(TRAINING).cell(ADAM | change)


@pytest.mark.parametrize(
    "parameter",
    [
        Float(0, 1e6, step=1e-6),
        Float(1e6, 1e6 + 1, step=1e-6),
        Float(-1e9, 1e9, step=0.01),
        Float(0, 1, step=1 / 3),
        Float(1e9, 1e9 + 1),
        Float(1, 1 + 1e-13),
        Float(1e300, 1.0000001e300, log=True),
        Float(1e-300, 1e300, log=True),
        Int(0, 10**12),
        Int(10**18, 10**18 + 999, step=3),
        Int(1, 10**12, log=True),
    ],
    ids=repr,
)
def test_the_text_of_every_cell_parses_back_however_fine_the_range(parameter):
    space = ParameterSpace({"x": parameter})
    cells = draws(space, 300)
    cells += space.neighbours(cells[0])
    assert [space.parse(str(cell)) for cell in cells] == cells
    assert len(set(cells)) == len(set(map(str, cells)))


def test_a_journal_with_a_fine_step_keeps_every_result(tmp_path):
    space, path = {"weight": Float(0, 1e6, step=1e-6)}, tmp_path / "run.jsonl"
    with Search(space, "rs", direction="minimize", journal=path) as search:
        search.run(lambda cell: cell["weight"], 40)
    assert len(Search(space, "rs", direction="minimize", journal=path).trials) == 40


def test_a_whole_number_beside_a_long_step_is_refused():
    with pytest.raises(InputError, match="is not in"):
        ParameterSpace({"x": Int(0, 10**8, step=10**7)}).cell({"x": 10**7 + 1})


def test_cells_that_read_the_same_are_equal_in_any_space():
    values = {"rate": 0.3, "width": 16, "act": "relu"}
    spaces = [
        ParameterSpace({"rate": Float(0, 1), "width": Int(1, 99), "act": ["relu", "gelu"]}),
        ParameterSpace({"act": ["gelu", "relu"], "rate": Float(0, 0.5, step=0.1), "width": [16]}),
        CategoricalSpace({"width": [32, 16], "rate": [0.3, 0.1], "act": ["relu"]}),
    ]
    cells = [space.cell(values) for space in spaces]
    assert len({*cells, *pickle.loads(pickle.dumps(cells))}) == 1
    assert all(
        space.neighbours(cells[0]) == space.neighbours(space.cell(values)) for space in spaces
    )
    assert spaces[2].cell(values | {"width": 32}) not in cells


def test_a_pickled_cell_leaves_its_space_behind():
    part = get_space("201").where(lambda cell: True)
    space = ParameterSpace({"act": [math.tanh, lambda x: x], "part": part, "n": range(9999)})
    cell = space.cell({"act": "tanh", "part": next(part.cells()), "n": 7})
    assert len(pickle.dumps(cell)) < 2000
    assert dict(pickle.loads(pickle.dumps(cell))) == dict(cell)


def test_candidates_can_be_changed_as_rows_of_picks():
    space = ParameterSpace(TRAINING | {"graph": get_space("201")}).where(lambda c: c["layers"] < 9)
    graph = get_space("201").sample(np.random.default_rng(1))
    start = space.cell({**ADAM, "rate": 3e-4, "graph": graph})
    picks = space.picks([start] * 3)
    picks[0, 2], picks[1, 1], picks[2, 1] = 0, 0, space.counts[1] - 1
    *cells, too_deep = space.cells_at(picks, like=start)
    assert cells == [{**start, "optimiser": "sgd", "momentum": 0.5}, {**start, "layers": 1}]
    assert too_deep is None


def test_a_categorical_space_refuses_a_pair_of_numbers():
    assert CategoricalSpace({"lr": [1e-5, 0.1]}).size == 2
    with pytest.raises(InputError, match=r"ambiguous.*Float\(1e-05, 0.1\)"):
        CategoricalSpace({"lr": (1e-5, 0.1)})


def test_a_journal_follows_changes_of_the_space(tmp_path):
    def cells_in(space):
        return [
            dict(trial.cell)
            for trial in Search(space, direction="maximize", journal=tmp_path / "run.jsonl").trials
        ]

    Search(TRAINING, "rs", direction="maximize", journal=tmp_path / "run.jsonl").run(
        lambda cell: cell["rate"], 20
    )
    cells = cells_in(TRAINING)
    shallow = [cell for cell in cells if cell["layers"] <= 5]
    assert 0 < len(shallow) < len(cells) == 20
    assert cells_in(TRAINING | {"layers": Int(1, 5)}) == shallow
    assert cells_in(get_space(TRAINING).where(lambda cell: cell["layers"] <= 5)) == shallow
    assert cells_in(TRAINING | {"layers": Int(20, 30)}) == []
    wider = {
        "rate": Float(0, 1),
        "optimiser": ["lion", "adam", "sgd"],
        "beta": Float(0, 1, when={"optimiser": "lion"}),
    }
    assert cells_in(dict(reversed((TRAINING | wider).items()))) == cells
    with pytest.raises(InputError, match="another space"):
        cells_in({"rate": Float(0, 1), "trees": Int(1, 9)})


def test_a_predictor_ranks_unseen_cells():
    cells = draws(TRAINING, 80)
    values = [-((math.log10(cell["rate"]) + 3) ** 2) for cell in cells]
    predictor = Predictor(TRAINING)
    predictor.fit(cells[:50], values[:50])
    assert np.corrcoef(predictor.predict(cells[50:]), values[50:])[0, 1] > 0.8


def test_the_graphs_of_parts_are_drawn():
    (cell,) = draws({"a": get_space("201"), "b": get_space("301"), **TRAINING}, 1)
    titles = [axes.texts[0].get_text() for axes in draw_cell(cell).axes]
    assert titles == ["a", "b: Normal cell", "b: Reduction cell"]
    with pytest.raises(InputError, match="graph"):
        draw_cell(draws(TRAINING, 1)[0])
