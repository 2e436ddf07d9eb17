"""Cells that take values from their parameters' defaults."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from simnas.spaces.base import Cell, Space
from simnas.spaces.options import labels_by_name
from simnas.spaces.parameters.space import ParameterSpace


def given_defaults(space: Space) -> dict[str, Any]:
    """Return the defaults that the user has written out."""
    whole = space.unconstrained
    parameters = whole.parameters if isinstance(whole, ParameterSpace) else {}
    return {name: kind.default for name, kind in parameters.items() if kind.default is not ...}


def default_cell(space: Space) -> Cell | None:
    """Return the cell of all defaults, if every active parameter has one and it is feasible."""
    whole = space.unconstrained
    if given_defaults(space) and isinstance(whole, ParameterSpace):
        with suppress(ValueError):
            return space.cell(whole.defaults)
    return None


def cell_with_defaults(spelled: Any, space: Space) -> Cell:
    """Return a cell as `space.cell` does, but give a parameter that it lacks the default."""
    if defaults := given_defaults(space):
        with suppress(ValueError):  # The refusal below quotes what was given.
            values = spelled if isinstance(spelled, Mapping) else labels_by_name(str(spelled))
            return space.cell({**defaults, **values})
    return space.cell(spelled)
