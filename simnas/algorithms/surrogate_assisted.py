"""What SuADE and SuALS share: a similarity network of cells, and a predictor on it."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.cautious import Cautious
from simnas.algorithms.ranks import Ranks
from simnas.algorithms.result import FAILED
from simnas.algorithms.settings import AVERAGES, NetworkSettings
from simnas.algorithms.solutions import CateSolutions, JaccardSolutions, Solutions
from simnas.cate.encoder import load_encoder
from simnas.cate.index import CateIndex
from simnas.network import NO_BOUND, TRUE, Network
from simnas.predictors import NetworkPredictor, Regression, TrueMean, WeightedAverage
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.cell_process import NetworkGaussianProcess
from simnas.surrogates.own_model import NetworkModel, OwnModel, is_built_in

_WARM_CELLS_AT_ONCE = 256  # This bounds the size of a matrix of distances.


def network_and_predictor(settings: NetworkSettings) -> tuple[Network, NetworkPredictor]:
    """Return an empty network, with the paper's predictor that the settings name, or else RG.

    The two means get WA's network, whose edges Eq. 12 thins out, so that only the equation differs.
    """
    if settings.predictor == "wa":
        predictor = WeightedAverage(settings.start, settings.tolerance, bounded=False)
        return Network(settings.delta, settings.k), predictor
    if settings.predictor in AVERAGES:
        return Network(settings.delta, settings.k), TrueMean(settings.predictor == "weighted")
    return Network(settings.delta, NO_BOUND), Regression(settings.n_min)


def _solutions(space: Space, settings: NetworkSettings) -> Solutions:
    if settings.encoding == "cate":
        return CateSolutions(space, CateIndex(load_encoder(space, settings.encoder)))
    return JaccardSolutions(space, paths_only=settings.encoding == "paths")


class SurrogateAssisted(Cautious, Stepwise):
    """A search that keeps each cell it meets as a node of a similarity network.

    A true node has been trained, and a predicted node has a value guessed from other nodes. With
    the setting `ranks`, the network holds the ranks of merits and not the merits themselves.
    """

    def __init__(
        self, space: Space | str, rng: np.random.Generator, settings: NetworkSettings
    ) -> None:
        space = get_space(space)
        super().__init__(space, rng)
        self.solutions = _solutions(space, settings)
        self.network, self.predictor = network_and_predictor(settings)
        if settings.predictor == "gp":
            self.predictor = NetworkGaussianProcess(space, self.solutions.cells)
        elif not is_built_in(settings.predictor):
            model = OwnModel(space, settings.predictor, rng)
            self.predictor = NetworkModel(model, self.solutions.cells)
        self._ranks = Ranks() if settings.ranks else None
        # A figure asks for the predictions again and again, and mostly of the same nodes.
        self._predicted_nodes: list[int] = []
        self._predicted_cells: list[Cell] = []

    def take_in_warm_start(self) -> None:
        """Add the cells of a warm start to the network, as true nodes."""
        for first in range(0, len(self.unused), _WARM_CELLS_AT_ONCE):
            cells = self.unused[first : first + _WARM_CELLS_AT_ONCE]
            self._set_true(self.add_true_nodes(cells), [self.values[cell] for cell in cells])

    def add_true_nodes(self, cells: list[Cell]) -> list[int]:
        """Return a node for each cell, twin or not. New ones are true, but have no value yet."""
        keys = self.solutions.numbering.numbers(cells)
        nodes, distances = self.solutions.admit(keys, merge_twins=False)
        self.network.add_typed(distances, TRUE)
        return nodes.tolist()

    def query_accuracy(self, nodes: Sequence[int]) -> Steps[list[float]]:
        """Train those nodes' cells, make the nodes true, and return their merits."""
        cells = self.solutions.cells(nodes)
        if self.any_failed:
            values = yield from self.train_unless_risky(cells)
        else:
            values = yield cells
        self._set_true(nodes, values)
        return values

    def _set_true(self, nodes: Sequence[int], values: Sequence[float]) -> None:
        for at, node in enumerate(nodes):  # A strict `zip` would cost more than one node does.
            value = values[at]
            self.network.set_true(node, value)
            if value != FAILED:
                self.note_true(node, value)
                if self._ranks:
                    self._ranks.add(node, value)
        if self._ranks and nodes:
            self._ranks.write(self.network.values)

    @abstractmethod
    def note_true(self, node: int, value: float) -> None:
        """Take note of a node that was trained and did not fail."""

    def predicted_cells(self) -> tuple[list[Cell], Floats]:
        nodes, values = self.network.predictions()
        if (listed := nodes.tolist()) != self._predicted_nodes:
            self._predicted_nodes, self._predicted_cells = listed, self.solutions.cells(listed)
        return self._predicted_cells, values

    def predictions(self) -> dict[Cell, float]:
        cells, values = self.predicted_cells()
        return dict(zip(cells, values.tolist(), strict=True))

    def fallback_share(self) -> float | None:
        """Return the share of RG's predictions that were plain averages and not regressions.

        It is None for another predictor, and before the first prediction.
        """
        if not isinstance(self.predictor, Regression):
            return None
        total = self.predictor.fitted + self.predictor.averaged
        return self.predictor.averaged / total if total else None
