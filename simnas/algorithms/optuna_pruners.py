"""Optuna's pruners as stoppers, for comparisons in which they work with Optuna's own samplers."""

from typing import TYPE_CHECKING

from simnas.algorithms.optuna_peer import OptunaPeer
from simnas.algorithms.result import FAILED
from simnas.algorithms.stoppers import STOPPERS, Stopper
from simnas.spaces.base import Cell
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from optuna.pruners import BasePruner

PRUNERS = ("HyperbandPruner", "SuccessiveHalvingPruner", "MedianPruner")

# docs/stopping.md says how these were chosen.
_FIRST_RUNG = 1 / 81  # This is a share of a full training.
_REDUCTION = 3


class OptunaPruner(Stopper):
    """Leaves each decision to the pruner of a peer's study, whose sampler sees pruned trials."""

    def __init__(self, name: str, peer: OptunaPeer, steps: int) -> None:
        if peer.goal.objectives > 1:
            raise InputError(f"{name} takes only one objective; use one of {', '.join(STOPPERS)}")
        super().__init__(steps)
        self._peer = peer
        peer.study.pruner = _make_pruner(name, steps)

    def should_stop(self, cell: Cell, step: int) -> bool:
        return self._peer.should_prune(cell, step, self.curves[cell][step])

    def estimate(self, cell: Cell) -> float:
        """Return the last merit, since that is all that Optuna makes of a pruned trial."""
        return next(reversed(self.curves.get(cell, {}).values()), FAILED)


def _make_pruner(name: str, steps: int) -> "BasePruner":
    from optuna import pruners

    if name == "MedianPruner":
        return pruners.MedianPruner()
    first_rung = max(1, round(_FIRST_RUNG * steps))
    if name == "HyperbandPruner":
        return pruners.HyperbandPruner(first_rung, steps, _REDUCTION)
    return pruners.SuccessiveHalvingPruner(first_rung, _REDUCTION)
