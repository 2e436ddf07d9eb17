"""The expected hypervolume improvement: what share of the objectives' space a cell adds.

Each objective is cut into slices, and so the space into boxes. The expected gain is the sum, over
the boxes that no trained cell dominates, of a box's volume times the chance of dominating it. A
slice is as wide as the share of random cells that are forecast to fall into it, so no objective's
unit matters.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from simnas.support.arrays import Floats
from simnas.surrogates.forecast import Forecast

_MOST_SLICES = {2: 64, 3: 24, 4: 12}  # by the number of objectives
_EVEN_SLICES = 12
_BEYOND_THE_BEST = np.array([0.15, 0.4, 0.8])  # These are in deviations of the known targets.
_LEAST_GAIN = 1e-300


class HypervolumeImprovement:
    def __init__(
        self, front: Floats, targets: Sequence[Floats], typical: Sequence[Forecast]
    ) -> None:
        """Take the front (cells × objectives), all known targets, and forecasts of random cells."""
        self._middles: list[Floats] = []
        self._widths: list[Floats] = []
        is_reached = []
        for on_front, known, forecast in zip(front.T, targets, typical, strict=True):
            edges = _edges(on_front, known, _MOST_SLICES[len(targets)])
            middles = np.concatenate([edges[:1], (edges[:-1] + edges[1:]) / 2, edges[-1:]])
            shares_above = _chances_above(forecast, edges).mean(axis=0)
            self._middles.append(middles)
            self._widths.append(-np.diff(shares_above, prepend=1, append=0))
            is_reached.append(on_front[:, None] >= np.append(middles[:-1], np.inf))
        self._is_open = np.ones([len(middles) for middles in self._middles])
        for corner in np.column_stack([reached.sum(axis=1) for reached in is_reached]).tolist():
            self._is_open[tuple(map(slice, corner))] = 0

    def logarithms(self, forecasts: Sequence[Forecast]) -> Floats:
        """Return the logarithm of each cell's expected gain, given each objective's forecast."""
        first, *others = (
            _chances_above(forecast, middles) * widths
            for forecast, middles, widths in zip(
                forecasts, self._middles, self._widths, strict=True
            )
        )
        gains = np.tensordot(first, self._is_open, 1)
        for volumes in others:
            gains = np.einsum("cs...,cs->c...", gains, volumes)
        return np.log(np.maximum(gains, _LEAST_GAIN))


def _edges(on_front: Floats, known: Floats, most: int) -> Floats:
    """Return where an objective is cut: at the front, evenly, and beyond the best known cell."""
    even = np.linspace(known.min(), known.max(), _EVEN_SLICES)
    edges = np.union1d(on_front, even)
    kept = np.linspace(0, len(edges) - 1, min(len(edges), most - len(_BEYOND_THE_BEST) - 1))
    beyond = known.max() + _BEYOND_THE_BEST * (known.std() or 1)
    return np.append(edges[kept.round().astype(int)], beyond)


def _chances_above(forecast: Forecast, levels: Floats) -> Floats:
    """Return each cell's chance of exceeding each level."""
    return ndtr((forecast.means[:, None] - levels) / forecast.deviations[:, None])
