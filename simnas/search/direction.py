"""Finding a search's direction when the user gave none. It is never guessed."""

import re
from collections.abc import Collection
from functools import partial
from inspect import ismethod
from typing import Any

from simnas.spaces import is_built_in
from simnas.spaces.base import Space
from simnas.support.aims import SIGNS
from simnas.support.errors import InputError

NO_DIRECTION = (
    'the search needs a direction: give Search direction="minimize" for a loss or '
    'direction="maximize" for a score, or name the objectives'
)
_NAME_OF_A_COST = re.compile(r"loss|err|latency|perplexity|cost|mse|mae", re.IGNORECASE)


def usual_direction(space: Space) -> str | None:
    """Return "maximize" for the built-in cell spaces, whose plain numbers are accuracies."""
    return "maximize" if is_built_in(space) else None


def check_is_no_cost(told: Collection[str]) -> None:
    """Refuse to maximize by default a lone metric that is named like a loss."""
    if len(told) == 1 and _NAME_OF_A_COST.search(name := next(iter(told))):
        raise InputError(
            f"{name!r} would be maximized, since no direction was given; start a new search with "
            'direction="minimize", or with direction="maximize" if that is meant'
        )


def stated_direction(objective: Any) -> str | None:
    """Return the direction of the benchmark or `Trainer` that an objective belongs to, if any."""
    while isinstance(objective, partial):
        objective = objective.func
    owner = objective.__self__ if ismethod(objective) else objective
    direction = getattr(owner, "direction", None)
    return direction if isinstance(direction, str) and direction in SIGNS else None
