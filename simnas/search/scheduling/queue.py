"""Making whole cells of those that a user has enqueued, which may lack some values."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.spaces.options import find_ignoring_case, label_of, labels_by_name
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.errors import InputError, excerpt

_MOST_DRAWS = 2000


def queued_text(given: Any, space: Space) -> str:
    """Check a whole or partial cell, and return its text."""
    whole = space.unconstrained
    if not isinstance(whole, ParameterSpace):
        return str(space.cell(given))
    try:
        values = given if isinstance(given, Mapping) else labels_by_name(str(given))
        names = whole.layout.names
        labels = {find_ignoring_case("parameter", at, names): values[at] for at in values}
        for name, value in labels.items():
            whole.parameters[name].entry_of(value)
    except ValueError as error:
        raise InputError(f"{excerpt(given)} cannot be enqueued: {error}") from None
    return shlex.join(f"{name}={label_of(labels[name])}" for name in names if name in labels)


def completions(text: str, space: Space, best: Iterable[Cell], seed: int) -> Iterator[Cell]:
    """Yield the cells that have the text's values, without any repeats.

    They take the others from the `best` cells, then from the defaults, and then from random cells.
    """
    with suppress(InputError):
        yield space.cell(text)
        return
    whole = space.unconstrained
    if not isinstance(whole, ParameterSpace):
        return
    given, rng = labels_by_name(text), np.random.default_rng(seed)
    drawn = _with_values(given, (whole.sample(rng) for _ in range(_MOST_DRAWS)), space)
    # A random cell that has the values shows how to meet their conditions.
    witness = next(drawn, None)
    parents = {name for kind in whole.parameters.values() for name in kind.when or ()}
    conditions = {name: witness[name] for name in parents if witness and name in witness}
    known = (
        others
        for cell in [*best, whole.defaults]
        for others in (cell, {**(witness or {}), **cell, **conditions})
    )
    seen = set()
    for cell in chain(_with_values(given, known, space), [witness] if witness else [], drawn):
        if cell not in seen:
            seen.add(cell)
            yield cell


def _with_values(
    given: Mapping[str, str], others: Iterable[Mapping[str, Any]], space: Space
) -> Iterator[Cell]:
    """Yield each of the others with the given values, where that is a cell in which all count."""
    for values in others:
        with suppress(InputError):
            cell = space.cell({**values, **given})
            if all(name in cell for name in given):
                yield cell
