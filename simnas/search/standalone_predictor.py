"""A predictor on its own: fit it to trained cells, and predict others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from simnas.algorithms.catalogue import choose_settings
from simnas.algorithms.settings import NetworkSettings
from simnas.algorithms.surrogate_assisted import network_and_predictor
from simnas.encoding import encode, jaccard
from simnas.network import PREDICTED, TRUE, Network
from simnas.search.objective import checked_value
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.errors import InputError, unknown
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.posterior import OFFSET, covariance

MAX_CELLS = 5000
KINDS = ("gp", "wa", "rg")
_SETTINGS = ("delta", "k", "n_min", "start", "tolerance")
_BATCH = 512


class Neighbour(NamedTuple):
    cell: Cell
    distance: float
    value: float


class Predictor:
    """`kind` is "gp", "wa" or "rg". Each cell is predicted on its own, whatever else is asked for.

    WA and RG use the fitted cells within Jaccard distance `delta`, and give a cell that has none
    the mean of the fitted values. Keywords change `delta`, `k` and `n_min`.
    """

    def __init__(self, space: Space | str, kind: str = "gp", **changes: Any) -> None:
        if kind not in KINDS:
            raise unknown("predictor", kind, KINDS)
        if kind == "gp" and changes:
            raise InputError(f'"gp" has no settings; leave out {", ".join(changes)}')
        for name in changes.keys() - set(_SETTINGS):
            raise unknown("setting", name, _SETTINGS)
        self.space, self.kind = get_space(space), kind
        settings = choose_settings(f"suals-{kind}", self.space, None, changes)
        assert isinstance(settings, NetworkSettings)
        self.settings = settings
        self._repeats: dict[Cell, list[float]] = {}

    def fit(self, cells: Iterable[Cell | str], values: Iterable[float]) -> Self:
        """Repeats of a cell are averaged, and values that are not finite are left out."""
        return self._learn(cells, values, {})

    def update(self, cells: Iterable[Cell | str], values: Iterable[float]) -> Self:
        """Add results to those fitted, without starting over."""
        return self._learn(cells, values, self._repeats)

    def predict(self, cells: Iterable[Cell | str]) -> Floats:
        if self.kind == "gp":
            return self.predict_with_uncertainty(cells)[0]
        predictions = np.array(
            [
                self._predictor.predict(network, [node])[0]
                for network, nodes in self._attached(cells)
                for node in nodes
            ]
        )
        return np.where(np.isnan(predictions), self._values.mean(), predictions)

    def predict_with_uncertainty(self, cells: Iterable[Cell | str]) -> tuple[Floats, Floats]:
        """For "gp": the predictions, and half the width within which 68% of values should fall."""
        if self.kind != "gp":
            raise InputError(f'{self.kind!r} has no uncertainty; use "gp"')
        parts = [self._process.predict(batch) for batch in self._batches(cells)]
        predictions, deviations = np.hstack([np.empty((2, 0)), *parts])
        return predictions, deviations

    def neighbours(self, cell: Cell | str) -> list[Neighbour]:
        """The fitted cells behind the prediction, nearest first. For "gp", all of them."""
        if self.kind == "gp":
            (batch,) = self._batches([cell])
            rows = (self.space.measures(part).astype(np.float32) for part in (batch, self._cells))
            edges = dict(enumerate((1 + OFFSET - covariance(*rows)[0]).tolist()))
        else:
            ((network, (node,)),) = self._attached([cell])
            edges = network.neighbours(node)
        nearest = sorted(edges, key=edges.__getitem__)
        return [Neighbour(self._cells[at], edges[at], self._values.item(at)) for at in nearest]

    def _learn(
        self, cells: Iterable[Cell | str], values: Iterable[float], known: dict[Cell, list[float]]
    ) -> Self:
        self._repeats = _with_results(known, self._checked(cells), list(values))
        self._cells = list(self._repeats)
        self._values = np.array([sum(own) / len(own) for own in self._repeats.values()])
        if not known:
            self._process, self._codes = GaussianProcess(self.space), encode(self.space, [])
            self._network, self._predictor = network_and_predictor(self.settings)
        if self.kind == "gp":
            for cell in self._cells[len(known) :]:
                self._process.add(cell, np.nan)
            self._process.revalue(zip(self._cells, self._values.tolist(), strict=True))
            return self
        self._codes = np.vstack([self._codes, encode(self.space, self._cells[len(known) :])])
        for first in range(len(known), len(self._cells), _BATCH):
            stop = first + _BATCH
            self._network.add_typed(jaccard(self._codes[first:stop], self._codes[:stop]), TRUE)
        self._network.values[: len(self._cells)] = self._values
        return self

    def _checked(self, cells: Iterable[Cell | str]) -> list[Cell]:
        if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
            raise InputError("give a list of cells, even for one")
        return list(map(self.space.cell, cells))

    def _batches(self, cells: Iterable[Cell | str]) -> Iterator[Sequence[Cell]]:
        if not self._repeats:
            raise InputError("the predictor knows no cells yet; call `fit` first")
        checked = self._checked(cells)
        return (checked[first : first + _BATCH] for first in range(0, len(checked), _BATCH))

    def _attached(self, cells: Iterable[Cell | str]) -> Iterator[tuple[Network, range]]:
        """Copies of the network, with those cells linked to fitted ones, not to each other."""
        for batch in self._batches(cells):
            distances = jaccard(encode(self.space, batch), self._codes)
            network = copy(self._network)
            apart = np.pad(distances, ((0, 0), (0, len(batch))), constant_values=np.inf)
            yield network, network.add_typed(apart, PREDICTED)


def _with_results(
    known: dict[Cell, list[float]], cells: list[Cell], values: list[float]
) -> dict[Cell, list[float]]:
    if len(cells) != len(values):
        raise InputError(f"give one value for each cell, not {len(values)} for {len(cells)}")
    repeats = dict(known)
    for cell, value in zip(cells, map(checked_value, values), strict=True):
        if value is not None:
            repeats[cell] = [*repeats.get(cell, ()), value]
    if not 0 < len(repeats) <= MAX_CELLS:
        raise InputError(f"give 1 to {MAX_CELLS:,} cells with finite values, not {len(repeats):,}")
    return repeats
