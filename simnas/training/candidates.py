"""The networks among which an image search chooses, and what each would cost once deployed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.space import ParameterSpace
from simnas.training.latency import Latencies
from simnas.training.nets.building import STANDARD_SIZES, depth_for
from simnas.training.nets.sizes import Size, network_size
from simnas.training.trainer import Trainer

ACCURACY, PARAMS, MULTIPLY_ADDS, LATENCY = "accuracy", "params", "multiply_adds", "latency"
_CELL = "cell"


class Candidates:
    """A candidate is a cell, or a cell with values of the `varied` settings of the recipe.

    Its costs are those of its final network, whose recipe has the `final` changes.
    """

    def __init__(
        self,
        space: str,
        varied: Mapping[str, Any],
        trainer: Trainer,
        final: Mapping[str, Any],
        latency_file: Path,
    ) -> None:
        self.trainer = trainer
        self._space, self._varied, self._final = space, dict(varied), dict(final)
        self._final_recipe = trainer.final_recipe(**final)
        self._latencies = Latencies(latency_file)

    @property
    def space(self) -> Space:
        cells = get_space(self._space)
        return ParameterSpace({_CELL: cells, **self._varied}) if self._varied else cells

    @property
    def sizes(self) -> dict[str, Callable[[Cell], float]]:
        """The costs that are quick to compute, by name."""
        return {
            PARAMS: lambda candidate: self.size(candidate).parameters,
            MULTIPLY_ADDS: lambda candidate: self.size(candidate).multiply_adds,
        }

    def cell(self, candidate: Any) -> Cell:
        return candidate[_CELL] if self._varied else candidate

    def settings(self, candidate: Any) -> dict[str, Any]:
        """Return the candidate's own changes to the recipe."""
        return {name: candidate[name] for name in self._varied}

    def final_changes(self, candidate: Cell) -> dict[str, Any]:
        return self._final | self.settings(candidate)

    def size(self, candidate: Cell) -> Size:
        cell, settings, data = self.cell(candidate), self.settings(candidate), self.trainer.data
        standard_width, standard_depth = STANDARD_SIZES[type(cell)]
        width = settings.get("width", self._final_recipe.width) or standard_width
        depth = depth_for(cell, settings.get("depth", self._final_recipe.depth)) or standard_depth
        channels, rows, columns = data.shape
        return network_size(cell, len(data.classes), (channels, rows, columns), width, depth)

    def latency(self, candidate: Cell) -> float:
        """Return the milliseconds for one image. The first call for a network measures them."""
        recipe = self.trainer.final_recipe(**self.final_changes(candidate))
        return self._latencies.of(self.trainer.blueprint(self.cell(candidate), recipe))

    def cost(self, name: str, candidate: Cell) -> float:
        return self.latency(candidate) if name == LATENCY else self.sizes[name](candidate)

    def epochs(self, candidate: Cell, with_latency: bool) -> Iterator[dict[str, float]]:
        """Train the candidate's trial, and yield its metrics after each epoch."""
        costs = {LATENCY: self.latency(candidate)} if with_latency else {}
        epochs = self.trainer.epochs(self.cell(candidate), **self.settings(candidate))
        with closing(epochs):
            for metrics in epochs:
                yield metrics | costs
