"""Turns trials into *factors*: the parameters, and the features of graphs, that may matter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simnas.search.views.snapshot import Snapshot
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.part import Part
from simnas.support.arrays import Flags, Floats, Ints

_MOST_OPTIONS = 32  # Rarer options of a choice count as one.
_MOST_NAMES_JOINED = 3


class Factor(NamedTuple):
    """One thing that differs between trials. Each array has a row for each trial."""

    name: str
    columns: Floats
    """A number from 0 to 1, or else a flag for each option."""
    active: Flags
    is_feature: bool = False
    """Whether it is a feature, which a cell has or lacks, and not a parameter."""


def factors_of(snapshot: Snapshot, places: Ints) -> list[Factor]:
    """Return the factors of the trials at those places. A text without parameters has none."""
    space, all_cells = snapshot.parsed or (None, [])
    cells = [all_cells[place] for place in places] if space else []
    if space and cells and (hasattr(cells[0], "edges") or not isinstance(cells[0], Mapping)):
        return list(_features(space, cells, prefix=""))
    if space is None and snapshot.has_only_texts:
        return []
    factors: list[Factor] = []
    definitions = getattr(space, "parameters", None)
    for name, column in snapshot.parameters.items():
        if isinstance(definitions, Mapping) and isinstance(part := definitions.get(name), Part):
            factors += _features(part.space, [cell.get(name) for cell in cells], f"{name}: ")
        elif (numbers := snapshot.numbers(name)) is not None:
            scaled = np.log(numbers) if snapshot.is_logarithmic(name) else numbers
            factors.append(_number(name, scaled[places]))
        else:
            factors.append(_choice(name, column.iloc[places]))
    return factors


def _number(name: str, numbers: Floats) -> Factor:
    active = ~np.isnan(numbers)
    low, high = (numbers[active].min(), numbers[active].max()) if active.any() else (0, 0)
    return Factor(name, np.nan_to_num((numbers - low) / (high - low or 1))[:, None], active)


def _choice(name: str, column: pd.Series) -> Factor:
    active, labels = column.notna().to_numpy(), column.astype(object).map(str)
    common = labels[active].value_counts().index[:_MOST_OPTIONS].to_numpy(object)
    flags = labels.to_numpy(object)[:, None] == common
    return Factor(name, flags.astype(np.float64), active)


def _features(space: Space, cells: Sequence[Cell | None], prefix: str) -> Iterator[Factor]:
    """Yield a factor for each feature. Those that the very same cells have share one."""
    active = np.array([cell is not None for cell in cells])
    rows_with: dict[str, list[int]] = {}
    for row in np.flatnonzero(active).tolist():
        for name in space.feature_names(cells[row]):
            rows_with.setdefault(name, []).append(row)
    twins: dict[tuple[int, ...], list[str]] = {}
    for name, rows in rows_with.items():
        twins.setdefault(tuple(rows), []).append(name)
    for shared_rows, names in twins.items():
        if 1 < len(shared_rows) < active.sum():
            flags = np.zeros((len(cells), 1))
            flags[list(shared_rows)] = 1
            more = len(names) - _MOST_NAMES_JOINED
            shown = names[:_MOST_NAMES_JOINED] + ([f"{more} more"] if more > 0 else [])
            yield Factor(prefix + ", or ".join(shown), flags, active, is_feature=True)
