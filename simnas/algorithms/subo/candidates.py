"""The cells among which SuBO chooses.

Making and encoding a cell costs more than scoring it, and the best cells seldom change. So a batch
of candidates serves for several turns, and is scored anew in each.
"""

from itertools import islice
from typing import cast

import numpy as np

from simnas.algorithms.subo.combining import Moves
from simnas.algorithms.subo.features import Batch, Features
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.space import ParameterSpace

_TURNS_OF_A_BATCH = 8
_RANDOM_CELLS, _NEIGHBOURS = 128, 64


class Candidates:
    """A batch depends only on the seed and the turn, so a resumed search gets the same ones.

    A trained cell comes with its *place* in the order of the results, which seeds its batch.
    """

    def __init__(self, space: Space, features: Features, seed: int) -> None:
        self._space, self._features, self._seed = space, features, seed
        self._period = -1

    def begin_turn(self, turn: int) -> None:
        if turn // _TURNS_OF_A_BATCH != self._period:
            self._period = turn // _TURNS_OF_A_BATCH
            cells = self._space.samples(_RANDOM_CELLS, self._rng(0))
            self._anywhere = self._features.batch_of(cells + self._features.favourites)
            self._around: dict[int, Batch] = {}
            self._moves: dict[int, Moves] = {}

    def anywhere(self) -> Batch:
        """Return random cells, and the favourites of the hints."""
        return self._anywhere

    def around(self, place: int, cell: Cell) -> Batch:
        """Return a trained cell and some of its neighbours."""
        if place not in self._around:
            neighbours = self._space.shuffled_neighbours(cell, self._rng(1 + place))
            self._around[place] = self._features.batch_of([cell, *islice(neighbours, _NEIGHBOURS)])
        return self._around[place]

    def moves(self, place: int, cell: Cell) -> Moves:
        if place not in self._moves:
            space = cast(ParameterSpace, self._space)
            self._moves[place] = Moves(space, self._features, cell, self._rng(1 + place))
        return self._moves[place]

    def _rng(self, key: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._period, key])
