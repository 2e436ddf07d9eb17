"""The spaces of tables: their rules, their order and their moves."""

import numpy as np
import pandas as pd
import pytest

from simnas import InputError, check_space, get_space, load_table
from tests.benchmarks.made_up_tables import CHOICES, conditional, grid, holes, sampled


def space_of(frame, **options):
    return load_table(frame, minimize="loss", **options).space


@pytest.mark.parametrize("make", CHOICES)
def test_each_kind_of_table_keeps_the_rules(make):
    check_space(space_of(make(), choices=CHOICES[make]))


@pytest.mark.parametrize("stride", [7, 500])
def test_a_part_of_another_space_keeps_the_rules(stride):
    texts = list(map(str, get_space("201").cells()))[::stride]
    check_space(space_of(pd.DataFrame({"arch": texts, "loss": 1.5}), space="201"))


def test_numbers_are_ordered_and_names_are_not():
    space = space_of(grid())
    assert [gene.ordered for gene in space.genes()] == [True, True, False]
    rising = np.column_stack([[0.1, 0.3, 0.6, 0.9], np.zeros((4, 2))])
    cells = space.decode_many(rising)
    assert [cell["depth"] for cell in cells] == [1, 2, 4, 16]
    first, *others = map(set, space.feature_table(cells).tolist())
    near, middle, far = (len(first & other) for other in others)
    assert near > middle > far


@pytest.mark.parametrize("make", [grid, holes, conditional])
def test_a_move_changes_one_of_the_choices_that_both_cells_have(make):
    space = space_of(make())
    for cell in space.cells():
        expected = {
            other
            for other in space.cells()
            if sum(cell[name] != other[name] for name in cell if name in other) == 1
        }
        assert set(space.neighbours(cell)) == expected


def test_a_cell_lacks_its_inactive_choices():
    space = space_of(conditional())
    assert {("momentum" in cell, cell["optimizer"]) for cell in space.cells()} == {
        (False, "adam"),
        (True, "sgd"),
    }


def test_the_gene_of_a_conditional_choice_names_its_parent():
    genes = space_of(conditional()).genes()
    (((parent, _),),) = [gene.when for gene in genes if gene.name == "momentum"]
    assert genes[parent].name == "optimizer"


def test_a_move_among_sampled_floats_goes_to_a_near_row():
    frame = sampled()[["lr", "dropout", "loss"]]
    space = space_of(frame, choices=["lr", "dropout"])
    cells = [space.cell(row) for row in frame[["lr", "dropout"]].to_dict("records")]
    ranks = frame[["lr", "dropout"]].rank().to_numpy()
    for cell, point in zip(cells, ranks, strict=True):
        distances = dict(zip(cells, ((ranks - point) ** 2).sum(axis=1), strict=True))
        moves = sorted(distances[other] for other in space.neighbours(cell))
        assert moves == sorted(distances.values())[1:17]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ({"optimizer": "adam", "width": 9}, "there are 8, 16, 32"),
        ({"optimizer": "adam"}, "lacks width"),
        ({"optimizer": "adam", "width": 8, "momentum": 0.9}, "no row has that combination"),
        ("optimizer=adam witdh=8", "unknown choice"),
    ],
)
def test_a_cell_without_a_row_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        space_of(conditional()).cell(cell)
