from fractions import Fraction

import numpy as np
import pytest

from simnas import CategoricalSpace, InputError


def pick(options, spelled):
    space = CategoricalSpace({"x": options})
    return list(space.cells()).index(space.cell({"x": spelled}))


@pytest.mark.parametrize(
    ("option", "spellings"),
    [
        (64, [64.0, "64.0", "6.4e1", np.float32(64), np.int8(64), Fraction(64)]),
        (0.0, [0, "0", -0.0]),
        (1e-5, ["0.00001", "1e-5"]),
        (np.float32(0.1), [0.1, float(np.float32(0.1))]),
        (2**53 + 1, [str(2**53 + 1)]),
        ([64, 32], [[64.0, 32], "[64,32]", [np.int64(64), 32]]),
        ({"a": 1, "b": {"x", "y"}}, ["{'b': {'y', 'x'}, 'a': 1.0}"]),
    ],
)
def test_an_option_is_found_by_any_equal_value(option, spellings):
    assert {pick([2**53, option], spelled) for spelled in spellings} == {1}


@pytest.mark.parametrize(
    ("options", "spelled"), [([0, 1], True), ([False, True], 1), (["1.10"], 1.1), ([64], 64.5)]
)
def test_what_only_looks_alike_is_refused(options, spelled):
    with pytest.raises(InputError, match="for x, unknown option"):
        pick(options, spelled)


def test_equal_options_that_were_both_declared_stay_apart():
    assert [pick([1, 1.0, True], spelled) for spelled in (1, 1.0, True)] == [0, 1, 2]


def test_sets_are_spelled_in_order_and_all_else_as_python_does():
    options = [set("dcba"), {"k": [frozenset("zyx")]}, (1,), set(), {"b": 1, "a": ()}]
    assert tuple(cell.labels[0] for cell in CategoricalSpace({"x": options}).cells()) == (
        "{'a', 'b', 'c', 'd'}",
        "{'k': [frozenset({'x', 'y', 'z'})]}",
        "(1,)",
        "set()",
        "{'b': 1, 'a': ()}",
    )


def test_small_containers_are_copied_and_other_objects_shared():
    data = np.zeros(5000)
    choices = {"net": [{"sizes": ([64],), "kind": Fraction}], "w": [np.ones(2)], "data": [data]}
    (cell,) = CategoricalSpace(choices).cells()
    cell["net"]["sizes"][0].append(10)
    cell["w"][0] = 7
    assert cell["net"] == {"sizes": ([64],), "kind": Fraction}
    assert cell["w"].tolist() == [1, 1]
    assert cell["data"] is data
