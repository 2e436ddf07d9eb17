"""The cells that a search has met, as the nodes of its similarity network."""

from collections.abc import Iterable, Sequence
from math import isnan

import numpy as np

from algorithm import Steps, Stepwise
from arrays import Floats, Ints
from encoding import JaccardIndex, encode
from network import NO_BOUND, PREDICTED, Network
from predictors import NetworkPredictor, Regression, WeightedAverage
from settings import NetworkSettings
from spaces.base import Cell, Space


class Solutions:
    """Numbers cells as nodes. A cell at distance 0 from a node's cell counts as that node."""

    def __init__(self, space: Space) -> None:
        self.cells: list[Cell] = []
        self._space = space
        self._index = JaccardIndex(space.feature_count)
        self._node_of_cell: dict[Cell, int] = {}
        self._node_of_code: dict[bytes, int] = {}
        self._unmeasured: list[bytes] = []

    def admit(self, cells: Iterable[Cell], merge_twins: bool = True) -> list[int]:
        """The node of each cell. New nodes get the next numbers."""
        cells = list(cells)
        nodes = [self._node_of_cell.get(cell, -1) for cell in cells]
        if unseen := [at for at, node in enumerate(nodes) if node < 0]:
            codes = encode(self._space, [cells[at] for at in unseen])
            for at, row in zip(unseen, codes, strict=True):
                code, new = row.tobytes(), len(self.cells)
                if not merge_twins:
                    self._node_of_code[code] = new
                nodes[at] = self._node_of_code.setdefault(code, new)
                if nodes[at] == new:
                    self.cells.append(cells[at])
                    self._node_of_cell[cells[at]] = new
                    self._unmeasured.append(code)
        return nodes

    def distances(self) -> Floats:
        """From the nodes admitted since the last call to all nodes."""
        codes = np.frombuffer(bytearray().join(self._unmeasured), np.uint64)
        self._unmeasured.clear()
        return self._index.extend(codes.reshape(-1, -(-self._space.feature_count // 64)))

    def forget(self, node: int) -> None:
        """Let a node's cell be admitted again, as a new node."""
        cell = self.cells[node]
        del self._node_of_cell[cell]
        self._node_of_code.pop(encode(self._space, [cell]).tobytes(), None)


class SurrogateAssisted(Stepwise):
    """What SuADE and SuALS share: a similarity network of solutions, and a predictor on it."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: NetworkSettings) -> None:
        super().__init__(space, rng)
        self.solutions = Solutions(space)
        self.predictor: NetworkPredictor
        if settings.predictor == "wa":
            self.predictor = WeightedAverage(settings.start, settings.tolerance)
            self.network = Network(settings.delta, settings.k)
        else:
            self.predictor = Regression(settings.n_min)
            self.network = Network(settings.delta, NO_BOUND)

    def query_accuracy(self, nodes: Sequence[int]) -> Steps[list[float]]:
        """Pay for those nodes, which become true."""
        values = yield [self.solutions.cells[node] for node in nodes]
        for node, value in zip(nodes, values, strict=True):
            self.network.set_true(node, value)
        return values

    def best_predicted(self, nodes: Sequence[int] | Ints) -> list[int]:
        """Those nodes by decreasing prediction; the ones without a prediction come last."""
        return np.asarray(nodes, np.int64)[
            (-self.network.values.take(nodes)).argsort(kind="stable")
        ].tolist()

    def predictions(self) -> dict[Cell, float]:
        nodes = np.flatnonzero(self.network.kinds == PREDICTED)
        pairs = zip(nodes.tolist(), self.network.values[nodes].tolist(), strict=True)
        return {self.solutions.cells[node]: value for node, value in pairs if not isnan(value)}

    def fallback_share(self) -> float | None:
        if isinstance(rg := self.predictor, Regression) and rg.fitted + rg.averaged:
            return rg.averaged / (rg.fitted + rg.averaged)
        return None
