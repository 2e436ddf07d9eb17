"""The median rule of Golovin et al. (2017)."""

from statistics import median

from simnas.algorithms.stoppers.base import Stopper
from simnas.spaces.base import Cell

_COMPLETE_BEFORE_STOPPING = 3


class MedianStopper(Stopper):
    """Stop a training whose best merit so far is below the complete ones' median at that step."""

    needs_replay = False

    def should_stop(self, cell: Cell, step: int) -> bool:
        curves = (self._curves.get(other, {}) for other in self.finals)
        rivals = [curve[step] for curve in curves if step in curve]
        if len(rivals) < _COMPLETE_BEFORE_STOPPING:
            return False
        typical = median(rivals)
        # The latest merits are mostly the best, so this seldom reads much of a long curve.
        return all(merit < typical for merit in reversed(self.curves[cell].values()))
