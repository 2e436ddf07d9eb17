"""Checks each cell that a user's algorithm chooses, before anything is paid for it.

The checks are put on the one object, so the built-in algorithms spend no time on them.
"""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Never

from simnas.algorithms.base import Algorithm, Exhausted, Steps, Stepwise
from simnas.spaces.base import Cell
from simnas.support.errors import InputError, excerpt

_MOST_YIELDS_WITHOUT_A_NEW_CELL = 20_000


def guard(algorithm: Algorithm) -> Algorithm:
    """Put the checks around the algorithm's `choose` and `steps`, and return it."""
    if not hasattr(algorithm, "pending"):
        raise InputError(f"{_name(algorithm)}.__init__ must call super().__init__(space, rng)")
    vars(algorithm)["choose"] = partial(_checked_choice, algorithm, algorithm.choose)
    if isinstance(algorithm, Stepwise):
        vars(algorithm)["steps"] = partial(_checked_steps, algorithm, algorithm.steps)
    return algorithm


def _checked_choice(algorithm: Algorithm, choose: Callable[[], Any]) -> Cell:
    space = algorithm.space
    # A `choose` that draws until it finds a new cell would otherwise never return.
    if len(algorithm.values) + len(algorithm.pending) == space.size:
        raise Exhausted(f"every cell of {space.title} has been tried")
    cell = _as_cell(algorithm, choose(), "choose returned")
    if not algorithm.is_new(cell):
        state = "is pending" if cell in algorithm.pending else "has been trained"
        raise InputError(
            f"{_name(algorithm)}.choose returned {excerpt(cell)}, which {state} already; return "
            "only a cell for which self.is_new(cell) holds, such as self.random_cells(1)[0]"
        )
    return cell


def _checked_steps(algorithm: Stepwise, start: Callable[[], Any]) -> Steps[Never]:
    name, steps = _name(algorithm), start()
    if not isinstance(steps, Generator):
        raise InputError(f"{name}.steps must yield lists of cells, and not return them")
    merits, idle_yields = None, 0
    while idle_yields < _MOST_YIELDS_WITHOUT_A_NEW_CELL:
        try:
            batch = steps.send(merits)
        except StopIteration:
            raise Exhausted(f"{name}.steps has ended") from None
        cells = _as_cells(algorithm, batch)
        idle_yields = 0 if any(map(algorithm.is_new, cells)) else idle_yields + 1
        merits = yield cells
    algorithm.random_cells(1)  # This raises `Exhausted` if there was no new cell to be found.
    raise InputError(
        f"{name}.steps yielded no new cell {idle_yields:,} times in a row; when it is stuck, "
        "have it yield self.random_cells(1), or return to end the search"
    )


def _as_cells(algorithm: Algorithm, batch: Any) -> list[Cell]:
    is_one_cell = isinstance(batch, str | Mapping) or (
        isinstance(batch, tuple) and _spells_a_cell(algorithm, batch)
    )
    if is_one_cell or not isinstance(batch, Iterable):
        raise InputError(
            f"{_name(algorithm)}.steps yielded {excerpt(batch)}; yield a list, such as [cell]"
        )
    return [_as_cell(algorithm, spelled, "steps yielded") for spelled in batch]


def _spells_a_cell(algorithm: Algorithm, spelled: object) -> bool:
    try:
        algorithm.space.cell(spelled)
    except InputError:
        return False
    return True


def _as_cell(algorithm: Algorithm, spelled: Any, source: str) -> Cell:
    """Return the cell that was given as itself, as its text or as a dict."""
    if spelled is None:
        raise InputError(f"{_name(algorithm)}.{source} None, which is no cell; give a cell")
    with suppress(TypeError):  # A plain dict cannot be looked up.
        if spelled in algorithm.values:
            return spelled
    try:
        return algorithm.space.cell(spelled)
    except InputError as error:
        raise InputError(
            f"{_name(algorithm)}.{source} {excerpt(spelled)}, which is no cell: {error}"
        ) from None


def _name(algorithm: Algorithm) -> str:
    return type(algorithm).__name__
