"""A predictor on its own: fit it to trained cells, and predict others."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from simnas.algorithms.catalogue import choose_settings
from simnas.algorithms.settings import AVERAGES, NetworkSettings
from simnas.algorithms.surrogate_assisted import network_and_predictor
from simnas.encoding import encode, jaccard
from simnas.network import PREDICTED, TRUE, Network
from simnas.search.results.reading import checked_value
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.errors import InputError, check_seed, unknown
from simnas.support.users_code import plain_text
from simnas.surrogates.cell_process import CellProcess
from simnas.surrogates.own_model import OwnModel, check_predictor, is_built_in, rows_of

MAX_CELLS = 5000
_SETTINGS = ("delta", "k", "n_min", "start", "tolerance")
_SWEEP_SETTINGS = ("start", "tolerance")
_BATCH = 512  # Cells are handled so many at a time, which bounds the tables of distances.

_log = logging.getLogger("simnas")


class Neighbour(NamedTuple):
    """A fitted cell, with its distance from the cell that was asked about, and its value."""

    cell: Cell
    distance: float
    value: float


class Predictor:
    """Guesses the values of cells from those of cells that have been trained.

    Each cell is predicted on its own, whatever else is asked for in the same call. Wherever a
    method takes a cell, its text will do.

    Args:
        space: The space of the cells: a `Space`, a built-in one's name, or a dict of parameters.
        kind: "gp" for a Gaussian process, or one of the paper's: "wa" for its weighted average,
            "rg" for its regression, and "mean" and "weighted" for its Equations 4 and 5. Those use
            the fitted cells within Jaccard distance `delta`, and give a cell that has none the mean
            of the fitted values. It may also be your own model with `fit` and `predict`, a class
            or function that makes one, or "MODULE:CLASS".
        seed: It seeds your own model, unless that has a `random_state` already.
        **changes: Changes to the settings of the paper's kinds, such as `delta`, `k` and `n_min`.
    """

    takes_cells = True
    """As the predictor of a search or a study, it is given cells and not their features."""

    def __init__(
        self,
        space: Space | str | Mapping[str, Any],
        kind: Any = "gp",
        *,
        seed: int = 0,
        **changes: Any,
    ) -> None:
        check_predictor(kind)
        check_seed(seed)
        if kind not in (*AVERAGES, "rg") and changes:
            raise InputError(
                f'"{plain_text(kind)}" has no settings; leave out {", ".join(changes)}'
            )
        for name in changes:
            if name not in _SETTINGS:
                raise unknown("setting", name, _SETTINGS)
            if kind == "wa" and name in _SWEEP_SETTINGS:
                _log.warning("The setting %s has no effect on cells predicted one by one.", name)
        self.space: Space = get_space(space)
        self.kind: Any = kind
        self._changes: dict[str, Any] = changes
        self._own_model: OwnModel | None = None
        if kind in AVERAGES:
            settings = choose_settings("suals-wa", self.space, {"predictor": kind}, changes)
        elif is_built_in(kind):
            settings = choose_settings(f"suals-{kind}", self.space, None, changes)
        else:
            self._own_model = OwnModel(self.space, kind, np.random.default_rng(seed))
            settings = NetworkSettings(predictor=kind)
        assert isinstance(settings, NetworkSettings)
        self.settings: NetworkSettings = settings
        # This holds every value given for each fitted cell, in the order in which they came.
        self._repeats: dict[Cell, list[float]] = {}

    def __repr__(self) -> str:
        changes = [f"{name}={value}" for name, value in self._changes.items()]
        return f"Predictor({', '.join([str(plain_text(self.kind)), *changes])})"

    def fit(self, cells: Iterable[Cell | str], values: Iterable[float]) -> Self:
        """Learn one value for each cell, in place of all that was fitted before.

        Repeats of a cell are averaged, and values that are not finite are left out.
        """
        return self._learn(cells, values, {})

    def update(self, cells: Iterable[Cell | str], values: Iterable[float]) -> Self:
        """Add results to those fitted, without starting over."""
        return self._learn(cells, values, self._repeats)

    def predict(self, cells: Iterable[Cell | str]) -> Floats:
        """Return the predicted value of each cell."""
        if self._own_model or self.kind == "gp":
            batches, model = self._batches(cells), self._own_model or self._process
            return np.hstack([np.empty(0), *map(model.predict, batches)])
        predictions = np.array(
            [
                self._predictor.predict(network, [node])[0]
                for network, nodes in self._attached(cells)
                for node in nodes
            ]
        )
        predictions = np.where(np.isnan(predictions), self._values.mean(), predictions)
        if self.kind in AVERAGES:  # Rounding can take a mean just outside the range.
            return predictions.clip(self._values.min(), self._values.max())
        return predictions

    def predict_with_uncertainty(self, cells: Iterable[Cell | str]) -> tuple[Floats, Floats]:
        """Return each cell's predicted value and its deviation. Only "gp" can do this.

        68% of the true values should lie within one deviation of their prediction.
        """
        if self.kind != "gp":
            raise InputError(f'{self.kind!r} has no uncertainty; use "gp"')
        parts = [self._process.predict_with_uncertainty(batch) for batch in self._batches(cells)]
        no_cells = np.empty((2, 0))  # With this, an empty list gives two empty arrays.
        predictions, deviations = np.hstack([no_cells, *parts])
        return predictions, deviations

    def neighbours(self, cell: Cell | str) -> list[Neighbour]:
        """Return the fitted cells behind a cell's prediction, nearest first.

        For "gp" these are all of them. Their distances, from 0 to 1, are those of the fitted
        kernel, in which a difference counts as much as it has been found to matter.
        """
        if self._own_model:
            raise InputError('your own model has no neighbours to show; use "gp", "wa" or "rg"')
        if self.kind == "gp":
            ((checked,),) = self._batches([cell])
            distances = dict(enumerate(self._process.distances_from(checked).tolist()))
        else:
            network, nodes = next(self._attached([cell]))
            distances = network.neighbours(nodes[0])
        nearest = sorted(distances, key=distances.__getitem__)
        return [Neighbour(self._cells[at], distances[at], self._values.item(at)) for at in nearest]

    def _learn(
        self, cells: Iterable[Cell | str], values: Iterable[float], known: dict[Cell, list[float]]
    ) -> Self:
        """Fit the results in `known`, which the model has already, and the new ones."""
        repeats = _with_results(known, _checked(self.space, cells), list(values))
        means = np.array([sum(own) / len(own) for own in repeats.values()])
        if self._own_model:
            self._own_model.fit(list(repeats), means)
        self._repeats, self._cells, self._values = repeats, list(repeats), means
        if self._own_model:
            return self
        if self.kind == "gp":
            if not known:
                self._process = CellProcess(self.space, forgets=False)
            self._process.learn(self._cells[len(known) :], means)
        else:
            self._extend_network(first_new=len(known))
        return self

    def _extend_network(self, first_new: int) -> None:
        """Link each new cell to those before it, and then set all values."""
        if first_new == 0:
            self._codes = encode(self.space, [])
            self._network, self._predictor = network_and_predictor(self.settings)
        self._codes = np.vstack([self._codes, encode(self.space, self._cells[first_new:])])
        for first in range(first_new, len(self._cells), _BATCH):
            stop = first + _BATCH
            self._network.add_typed(jaccard(self._codes[first:stop], self._codes[:stop]), TRUE)
        self._network.values[: len(self._cells)] = self._values

    def _batches(self, cells: Iterable[Cell | str]) -> Iterator[Sequence[Cell]]:
        """Check the cells that are to be predicted, and return them a batch at a time."""
        if not self._repeats:
            raise InputError("the predictor knows no cells yet; call `fit` first")
        checked = _checked(self.space, cells)
        return (checked[first : first + _BATCH] for first in range(0, len(checked), _BATCH))

    def _attached(self, cells: Iterable[Cell | str]) -> Iterator[tuple[Network, range]]:
        """Yield for each batch a copy of the network with its cells added, and their nodes.

        They are linked to the fitted cells only: their distances to each other are infinite.
        """
        for batch in self._batches(cells):
            distances = jaccard(encode(self.space, batch), self._codes)
            network = copy(self._network)
            apart = np.pad(distances, ((0, 0), (0, len(batch))), constant_values=np.inf)
            yield network, network.add_typed(apart, PREDICTED)


def feature_matrix(space: Space | str, cells: Iterable[Cell | str]) -> Floats:
    """Return a row of numbers for each cell: the `X` that your own predictor gets for them."""
    space = get_space(space)
    return rows_of(space, _checked(space, cells))


def _checked(space: Space, cells: Iterable[Cell | str]) -> list[Cell]:
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise InputError("give a list of cells, even for one")
    return list(map(space.cell, cells))


def _with_results(
    known: dict[Cell, list[float]], cells: list[Cell], values: list[float]
) -> dict[Cell, list[float]]:
    """Return a copy of `known` with the finite values added, so a refusal changes nothing."""
    if len(cells) != len(values):
        raise InputError(f"give one value for each cell, not {len(values)} for {len(cells)}")
    repeats = dict(known)
    for cell, value in zip(cells, map(checked_value, values), strict=True):
        if value is not None:
            repeats[cell] = [*repeats.get(cell, ()), value]
    if not 0 < len(repeats) <= MAX_CELLS:
        raise InputError(f"give 1 to {MAX_CELLS:,} cells with finite values, not {len(repeats):,}")
    return repeats
