"""A space's cells as whole numbers, so that a search can keep them in arrays.

SuADE and SuALS meet several times as many cells as they train. They work on numbers throughout, and
make a cell object only to have it trained.
"""

from collections.abc import Callable, Sequence
from itertools import count, filterfalse, islice

import numpy as np

from simnas.spaces.base import NO_FEATURE, Cell, Space
from simnas.spaces.keyed import INFEASIBLE, KeyedSpace
from simnas.support.arrays import Floats, Ints

Moves = Callable[[int], Ints]
"""Returns the next neighbours of a cell, given how many are wanted, and none after the last."""
_KEYS_AT_ONCE = 24


class Numbering:
    """Numbers the cells of any space in the order in which they are met."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._cells: list[Cell] = []
        self._numbers: dict[Cell | None, int] = {None: INFEASIBLE}
        self.cell: Callable[[int], Cell] = self._cells.__getitem__
        """Returns the cell of a number."""

    def numbers(self, cells: Sequence[Cell | None]) -> Ints:
        return np.fromiter(map(self._number, cells), np.int64)

    def decode(self, vectors: Floats) -> Ints:
        """Return the number of each row's cell, or `INFEASIBLE`."""
        return self.numbers(self._space.decode_many(vectors))

    def feature_table(self, numbers: Ints) -> Ints:
        """Return a row for each number. That of `INFEASIBLE` has no features."""
        is_feasible = numbers != INFEASIBLE
        rows = self._space.feature_table(list(map(self.cell, numbers[is_feasible].tolist())))
        if len(rows) == len(numbers):
            return rows
        table = np.full((len(numbers), rows.shape[1]), NO_FEATURE)
        table[is_feasible] = rows
        return table

    def moves(
        self, number: int, rng: np.random.Generator, is_known: Callable[[int], bool]
    ) -> Moves:
        """Return a cell's neighbours, in the random order in which SuALS tries them.

        None is drawn before it is wanted, since a space may have very many. Those that are known
        may be left out, which spares working out their features.
        """
        neighbours = self._space.shuffled_neighbours(self.cell(number), rng)
        unknown = filterfalse(is_known, map(self._number, neighbours))
        return lambda wanted: np.fromiter(islice(unknown, wanted), np.int64)

    def _number(self, cell: Cell | None) -> int:
        number = self._numbers.setdefault(cell, len(self._cells))
        if number == len(self._cells):
            self._cells.append(cell)
        return number


class KeyNumbering:
    """Does the same for a space whose cells are keys already, without making any cell."""

    def __init__(self, space: KeyedSpace) -> None:
        self.cell, self.numbers = space.cell_type, space.keys
        self.decode, self.feature_table = space.decode_keys, space.features_of_keys
        self._keys_in_turn = space.keys_in_turn

    def moves(
        self, number: int, rng: np.random.Generator, is_known: Callable[[int], bool]
    ) -> Moves:
        """Return them too, but many at a time, since kernels pass over the known ones quicker."""
        keys, starts = self._keys_in_turn(number, rng), count(0, _KEYS_AT_ONCE)

        def next_keys(_wanted: int) -> Ints:
            start = next(starts)
            return keys[start : start + _KEYS_AT_ONCE]

        return next_keys


def numbering_of(space: Space) -> Numbering | KeyNumbering:
    return KeyNumbering(space) if isinstance(space, KeyedSpace) else Numbering(space)
