from itertools import permutations

import numpy as np
import pytest

from simnas import (
    CategoricalSpace,
    EdgeCellSpace,
    InputError,
    NodeCellSpace,
    get_space,
    load_benchmark,
)
from tests import twins

TEXT_201 = "|nor_conv_3x3~0|+|none~0|nor_conv_1x1~1|+|skip_connect~0|none~1|avg_pool_3x3~2|"


def test_a_node_space_of_101s_size_is_the_101_space(space):
    own, rng = NodeCellSpace(twins.OPERATIONS, 7, 9), np.random.default_rng(0)
    cells = list({space.sample(rng) for _ in range(400)})
    assert len({own.parse(str(cell)) for cell in cells}) == len(cells)
    for cell in cells[:40]:
        twin = own.parse(str(cell))
        assert len(own.features(twin)) == len(space.features(cell))
        assert {space.parse(str(other)) for other in own.neighbours(twin)} == set(
            space.neighbours(cell)
        )
        last = len(cell.operations) - 1
        for middle in permutations(range(1, last)):
            order = [0, *middle, last]
            edges = " ".join(f"{order.index(a)}-{order.index(b)}" for a, b in cell.edges)
            assert own.parse(f"{' '.join(cell.operations[at] for at in order)} | {edges}") == twin


def test_201_has_15625_distinct_cells():
    space = get_space("201")
    cells = list(space.cells())
    assert len({frozenset(row) for row in space.feature_table(cells).tolist()}) == 15_625
    assert space.keys(cells).tolist() == list(range(15_625))
    cell = space.parse(TEXT_201.upper())
    assert (str(cell), cell["1-2"], len(space.neighbours(cell))) == (TEXT_201, "nor_conv_1x1", 24)
    assert len(space.features(cell)) == 6 + 2  # the skip, and 3×3 to 1×1 to pooling


@pytest.mark.parametrize("dataset", ["cifar10", "cifar100", "imagenet16_120"])
def test_the_package_and_the_tables_agree_on_201(real_data, dataset):
    table = load_benchmark("201", real_data / "nb201", dataset=dataset)
    table.require_whole_space()
    cells = list(table.space.cells())
    package = load_benchmark("201", dataset=dataset).means(cells)
    np.testing.assert_allclose(package[:, 0], table.means(cells)[:, 0], atol=1e-5)
    optimum = {"cifar100": 0.7349, "imagenet16_120": 0.4673, "cifar10": 0.9161}[dataset]
    assert package[:, 0].max() == pytest.approx(optimum, abs=1e-4)


def test_a_table_of_an_own_space(tmp_path):
    space, path = CategoricalSpace({"depth": [1, 2], "act": ["ReLU", "tanh"]}), tmp_path / "t.csv"
    path.write_text("Architecture;Valid\nact=relu DEPTH=2;91,5\ndepth=1 act=tanh;80\n")
    assert load_benchmark(space, path).query(space.cell({"depth": 2, "act": "ReLU"})).valid == 0.915


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: CategoricalSpace({}), "as a dict"),
        (lambda: CategoricalSpace({"a": []}), "one option or more"),
        (lambda: CategoricalSpace({"a": [1, "1"]}), "read the same"),
        (lambda: CategoricalSpace({"a": "relu"}), "as a list"),
        (lambda: CategoricalSpace({"a": {"x", "y"}}), "fixed order"),
        (lambda: CategoricalSpace({"a": [object()]}), "lasting name"),
        (lambda: CategoricalSpace({"a": range(10**12)}), "100,000 options"),
        (lambda: CategoricalSpace({"a": [1], "b": [2]}).parse("a=1"), "lacks b"),
        (
            lambda: CategoricalSpace({"a": [1]}, lambda _: False).sample(np.random.default_rng()),
            "feasible",
        ),
        (lambda: EdgeCellSpace(["a b"], 4), "without spaces"),
        (lambda: NodeCellSpace(["a"], 50), "3 to 12 nodes"),
        (lambda: get_space("201").parse(TEXT_201[:-15]), "write it like"),
        (lambda: get_space("201").parse(TEXT_201.replace("none", "zero")), "'zero'"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
