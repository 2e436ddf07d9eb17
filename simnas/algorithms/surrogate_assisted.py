"""The cells that a search has met, as the nodes of its similarity network."""

from abc import abstractmethod
from collections.abc import Sequence
from math import inf, isnan

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.result import FAILED
from simnas.algorithms.settings import NetworkSettings
from simnas.cate.encoder import load_encoder
from simnas.cate.index import CateIndex
from simnas.encoding import JaccardIndex
from simnas.network import NO_BOUND, PREDICTED, TRUE, Network
from simnas.predictors import NetworkPredictor, Regression, WeightedAverage
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.gaussian_process import NetworkGaussianProcess
from simnas.surrogates.ranks import Ranks

NO_NODE = -1  # of an infeasible cell
_UNSEEN = -2
_BATCH = 256


class Solutions:
    """Numbers cells as nodes. A cell at distance 0 from a node's cell counts as that node."""

    def __init__(self, index: JaccardIndex | CateIndex) -> None:
        self.cells: list[Cell] = []
        self._index = index
        self._node_of: dict[Cell | None, int] = {None: NO_NODE}
        self.is_known = self._node_of.__contains__

    def admit(
        self, cells: Sequence[Cell | None], merge_twins: bool = True
    ) -> tuple[list[int], Floats]:
        """The node of each cell, and the distances from each new node to the nodes before it."""
        nodes = [self._node_of.get(cell, _UNSEEN) for cell in cells]
        unseen = [at for at, node in enumerate(nodes) if node == _UNSEEN]
        numbers, distances = self.admit_unknown([cells[at] for at in unseen], merge_twins)
        for at, node in zip(unseen, numbers, strict=True):
            nodes[at] = node
        return nodes, distances

    def admit_unknown(
        self, cells: Sequence[Cell], merge_twins: bool = True
    ) -> tuple[list[int], Floats]:
        """`admit`, for cells that are no node's own."""
        nodes, distances = self._index.add(cells, merge_twins)
        for at, node in enumerate(nodes):
            if node == len(self.cells):
                self.cells.append(cells[at])
                self._node_of[cells[at]] = node
        return nodes, distances

    def forget(self, nodes: Sequence[int]) -> None:
        """Let those nodes' cells be admitted again, as new nodes."""
        if nodes:
            self._index.forget(nodes)
        for node in nodes:
            del self._node_of[self.cells[node]]


def network_and_predictor(settings: NetworkSettings) -> tuple[Network, NetworkPredictor]:
    if settings.predictor == "wa":
        return Network(settings.delta, settings.k), WeightedAverage(
            settings.start, settings.tolerance
        )
    return Network(settings.delta, NO_BOUND), Regression(settings.n_min)


class SurrogateAssisted(Stepwise):
    """What SuADE and SuALS share: a similarity network of solutions, and a predictor on it."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: NetworkSettings) -> None:
        super().__init__(space, rng)
        self.solutions = Solutions(
            CateIndex(load_encoder(space, settings.encoder))
            if settings.encoding == "cate"
            else JaccardIndex(space, settings.encoding == "paths")
        )
        self.network, self.predictor = network_and_predictor(settings)
        if settings.predictor == "gp":
            self.predictor = NetworkGaussianProcess(space, self.solutions.cells)
        self._ranks = Ranks() if settings.ranks else None

    def take_in_warm_start(self) -> None:
        for first in range(0, len(self.unused), _BATCH):
            cells = self.unused[first : first + _BATCH]
            nodes, distances = self.solutions.admit(cells, merge_twins=False)
            self.network.add_typed(distances, TRUE)
            self._set_true(nodes, [self.values[cell] for cell in cells])

    def query_accuracy(self, nodes: Sequence[int]) -> Steps[list[float]]:
        """Pay for those nodes, which become true."""
        values = yield [self.solutions.cells[node] for node in nodes]
        self._set_true(nodes, values)
        return values

    def _set_true(self, nodes: Sequence[int], values: Sequence[float]) -> None:
        for node, value in zip(nodes, values, strict=True):
            self.network.set_true(node, value)
            if value != FAILED:
                self.note_true(node, value)
                if self._ranks:
                    self._ranks.add(node, value)
        if self._ranks and nodes:
            self._ranks.write(self.network.values)

    @abstractmethod
    def note_true(self, node: int, value: float) -> None:
        """Called for each node that gets a true value."""

    def best_predicted(self, nodes: Sequence[int]) -> list[int]:
        """Those nodes by decreasing prediction; the ones without a prediction come last."""
        value_of = self.network.values.item
        return sorted(nodes, key=lambda node: inf if isnan(value := value_of(node)) else -value)

    def predictions(self) -> dict[Cell, float]:
        nodes = np.flatnonzero(self.network.kinds[: self.network.size] == PREDICTED)
        pairs = zip(nodes.tolist(), self.network.values[nodes].tolist(), strict=True)
        return {self.solutions.cells[node]: value for node, value in pairs if not isnan(value)}

    def fallback_share(self) -> float | None:
        if isinstance(rg := self.predictor, Regression) and rg.fitted + rg.averaged:
            return rg.averaged / (rg.fitted + rg.averaged)
        return None
