"""A predictor on its own: fit it to trained cells, and predict others."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from arrays import Floats
from catalogue import choose_settings
from encoding import encode, jaccard
from errors import InputError, unknown
from network import PREDICTED, TRUE, Network
from settings import NetworkSettings
from solutions import network_and_predictor
from spaces import get_space
from spaces.base import Cell, Space
from trials import checked_value

MAX_CELLS = 10_000
KINDS = ("wa", "rg")
_BATCH = 512


class Neighbour(NamedTuple):
    cell: Cell
    distance: float
    value: float


class Predictor:
    """`kind` is "wa" or "rg". Keywords change its settings: `delta`, `k` and `n_min`.

    Each cell is predicted on its own, from the fitted cells within Jaccard distance `delta`.
    A cell with no such neighbour gets the mean of the fitted values.
    """

    def __init__(self, space: Space | str, kind: str = "wa", **changes: Any) -> None:
        if kind not in KINDS:
            raise unknown("predictor", kind, KINDS)
        self.space, self.kind = get_space(space), kind
        settings = choose_settings(f"suals-{kind}", self.space, None, changes)
        assert isinstance(settings, NetworkSettings)
        self.settings = settings
        self._cells: list[Cell] = []

    def fit(self, cells: Iterable[Cell | str], values: Iterable[float]) -> Self:
        """Repeats of a cell are averaged, and values that are not finite are left out."""
        self._cells, self._values = _averaged(self._checked(cells), list(values))
        self._codes = encode(self.space, self._cells)
        self._network, self._predictor = network_and_predictor(self.settings)
        for first in range(0, len(self._cells), _BATCH):
            stop = first + _BATCH
            self._network.add_typed(jaccard(self._codes[first:stop], self._codes[:stop]), TRUE)
        self._network.values[: len(self._cells)] = self._values
        return self

    def predict(self, cells: Iterable[Cell | str]) -> Floats:
        predictions = np.array(
            [
                self._predictor.predict(network, [node])[0]
                for network, nodes in self._attached(cells)
                for node in nodes
            ]
        )
        return np.where(np.isnan(predictions), self._values.mean(), predictions)

    def neighbours(self, cell: Cell | str) -> list[Neighbour]:
        """The fitted cells behind the prediction of `cell`, nearest first."""
        ((network, (node,)),) = self._attached([cell])
        edges = sorted(network.neighbours(node).items(), key=lambda edge: edge[1])
        return [
            Neighbour(self._cells[at], distance, self._values.item(at)) for at, distance in edges
        ]

    def _checked(self, cells: Iterable[Cell | str]) -> list[Cell]:
        if isinstance(cells, str) or not isinstance(cells, Iterable):
            raise InputError("give a list of cells, even for one")
        return list(map(self.space.cell, cells))

    def _batches(self, cells: Iterable[Cell | str]) -> Iterator[Sequence[Cell]]:
        if not self._cells:
            raise InputError("the predictor knows no cells yet; call `fit` first")
        checked = self._checked(cells)
        return (checked[first : first + _BATCH] for first in range(0, len(checked), _BATCH))

    def _attached(self, cells: Iterable[Cell | str]) -> Iterator[tuple[Network, range]]:
        """Copies of the network, with those cells linked to fitted ones, not to each other."""
        for batch in self._batches(cells):
            distances = jaccard(encode(self.space, batch), self._codes)
            network = self._network.copy()
            apart = np.pad(distances, ((0, 0), (0, len(batch))), constant_values=np.inf)
            yield network, network.add_typed(apart, PREDICTED)


def _averaged(cells: list[Cell], values: list[float]) -> tuple[list[Cell], Floats]:
    if len(cells) != len(values):
        raise InputError(f"give one value for each cell, not {len(values)} for {len(cells)}")
    repeats: dict[Cell, list[float]] = {}
    for cell, value in zip(cells, map(checked_value, values), strict=True):
        if value is not None:
            repeats.setdefault(cell, []).append(value)
    if not 0 < len(repeats) <= MAX_CELLS:
        raise InputError(f"give 1 to {MAX_CELLS:,} cells with finite values, not {len(repeats):,}")
    return list(repeats), np.array([sum(values) / len(values) for values in repeats.values()])
