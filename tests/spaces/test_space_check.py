"""Each rule of `check_space` catches a space that breaks it."""

import random

import numpy as np
import pytest

from simnas import CategoricalSpace, ContractError, Space, check_space
from simnas.spaces.space_check import _RULES


class Ring(Space):
    """Its moves lead only forwards."""

    dimensions = 1
    size = 20

    def decode(self, vector):
        return min(int(vector[0] * 20), 19)

    def neighbours(self, cell):
        return [(cell + step) % 20 for step in (1, 2, 3)]

    def features(self, cell):
        return [cell]

    def parse(self, text):
        return int(text)


class ChangedByPickling(int):
    def __reduce__(self):
        return int, (-1,)


FAULTS = [
    ("same seed", {"decode": lambda self, vector: random.randrange(20)}),
    ("hashable", {"decode": lambda self, vector: [Ring.decode(self, vector)]}),
    ("must vary", {"decode": lambda self, vector: 0}),
    ("text must give", {"parse": lambda self, text: text}),
    ("pickled", {"decode": lambda self, vector: ChangedByPickling(Ring.decode(self, vector))}),
    ("keys", {"key": lambda self, cell: cell // 2}),
    ("0 and 1", {"decode": lambda self, vector: range(20)[int(vector[0] * 20)]}),
    ("inverse of decode; mend", {"vector": lambda self, cell, rng: rng.random(1)}),
    ("inverse of decode; return", {"vector": lambda self, cell, rng: np.array([cell])}),
    ("genes", {"genes": lambda self: []}),
    ("each once; leave", {"neighbours": lambda self, cell: [cell]}),
    ("each once; return", {"neighbours": lambda self, cell: []}),
    ("each once; make parse", {"neighbours": lambda self, cell: [str(cell + 1)]}),
    ("same cells as", {"shuffled_neighbours": lambda self, cell, rng: iter([])}),
    ("equally likely", {"shuffled_neighbours": lambda self, cell, _: iter(self.neighbours(cell))}),
    ("features .*; return what", {"features": lambda self, cell: []}),
    ("features .* memory address", {"features": lambda self, cell: [object()]}),
    ("features .* below", {"feature_table": lambda self, cells: np.array([[5000]])}),
    ("features .* no rows", {"feature_table": lambda self, cells: np.array([[1], [2]])}),
    ("raise size", {"size": 3}),
    ("set size", {"cells": lambda self: iter(range(21))}),
    ("each cell once", {"cells": lambda self: iter([1, 1])}),
    ("give every cell", {"cells": lambda self: iter(range(5)), "size": None}),
]


def breach(members):
    with pytest.raises(ContractError, match="Broken breaks a rule") as caught:
        check_space(type("Broken", (Ring,), members)())
    return caught


@pytest.mark.parametrize(("message", "members"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_broken_rule_is_named(message, members):
    assert breach(members).match(message)


def test_every_rule_has_a_fault():
    messages = " ".join(str(breach(members).value) for _, members in FAULTS)
    assert [rule for rule in _RULES if rule not in messages] == []


def test_one_way_moves_and_tiny_spaces_pass():
    for space in (Ring(), CategoricalSpace({"x": [1, 2]})):
        assert check_space(space) is None
