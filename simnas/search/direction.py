"""Finding a search's direction when the user gave none. It is never guessed."""

from functools import partial
from inspect import ismethod
from typing import Any

from simnas.spaces import is_built_in
from simnas.spaces.base import Space
from simnas.support.aims import SIGNS

NO_DIRECTION = (
    'the search needs a direction: give Search direction="minimize" for a loss or '
    'direction="maximize" for a score, or name the objectives'
)


def usual_direction(space: Space) -> str | None:
    """Return "maximize" for the built-in cell spaces, whose plain numbers are accuracies."""
    return "maximize" if is_built_in(space) else None


def stated_direction(objective: Any) -> str | None:
    """Return the direction of the benchmark or `Trainer` that an objective belongs to, if any."""
    while isinstance(objective, partial):
        objective = objective.func
    owner = objective.__self__ if ismethod(objective) else objective
    direction = getattr(owner, "direction", None)
    return direction if isinstance(direction, str) and direction in SIGNS else None
