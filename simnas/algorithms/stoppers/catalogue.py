"""The stoppers' names."""

from simnas.algorithms.stoppers.auto import AutoStopper
from simnas.algorithms.stoppers.base import Stopper
from simnas.algorithms.stoppers.halving import HalvingStopper
from simnas.algorithms.stoppers.median import MedianStopper
from simnas.support.errors import InputError

STOPPERS: dict[str, type[Stopper]] = {
    "auto": AutoStopper,
    "median": MedianStopper,
    "halving": HalvingStopper,
}


def make_stopper(stopper: str | Stopper | None, steps: int | None) -> Stopper | None:
    """Return the stopper of a name, for trainings of `steps` steps. None stays None.

    A `Stopper` is returned itself, and is told `steps` unless it has its own.
    """
    if stopper is None:
        return None
    if isinstance(stopper, Stopper):
        if stopper.steps is None:
            stopper.steps = steps
        return stopper
    if not isinstance(stopper, str) or stopper not in STOPPERS:
        raise InputError(
            f"unknown stopper {stopper!r}; choose from {', '.join(STOPPERS)}, "
            "or give a Stopper, or None to stop no training"
        )
    return STOPPERS[stopper](steps)
