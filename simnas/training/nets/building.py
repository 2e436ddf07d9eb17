"""From a cell of any built-in space to its network."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from simnas.spaces import get_space
from simnas.spaces.base import Cell
from simnas.spaces.darts.space import DartsCell, DartsSpace
from simnas.spaces.edge_cells import EdgeCell, EdgeCellSpace, Space201
from simnas.spaces.nb101.space import Cell101
from simnas.support.errors import InputError, excerpt, require_extra

if TYPE_CHECKING:
    from simnas.training.nets.base import CellNetwork

# These are the width and depth in the benchmarks, and in the DARTS paper's evaluation.
STANDARD_SIZES = {Cell101: (128, 3), EdgeCell: (16, 5), DartsCell: (36, 20)}
LEAST_WIDTH = 5  # Five vertices of a 101 cell may share the channels.
LEAST_DARTS_DEPTH = 3  # A DARTS network needs a normal cell and its two reductions.
_LEAST_OTHER_WIDTH = 2  # DARTS shares the channels of a reduction between two convolutions.


def build_network(
    cell: Cell | str,
    classes: int,
    *,
    width: int | None = None,
    depth: int | None = None,
    channels: int = 3,
    auxiliary: bool = False,
) -> "CellNetwork":
    """Return the cell's untrained `torch.nn.Module`, which maps images of any size to logits.

    - `cell` is a cell of the space 101, 201 or 301, its text, or a DARTS genotype.
    - `classes` is the number of logits, and `channels` that of the images' channels.
    - `width` is the channels of the first cells. By default it is the space's standard.
    - `depth` is the cells in each of the three stacks, or for DARTS all cells. By default it is the
      space's standard.
    - `auxiliary` adds the second head with which a DARTS network is trained.
    """
    require_extra("torch", "building a network")
    from simnas.training.nets.darts import DartsNetwork
    from simnas.training.nets.nb101 import network_101
    from simnas.training.nets.nb201 import network_201

    cell = known_cell(cell)
    standard_width, standard_depth = STANDARD_SIZES[type(cell)]
    least_width = LEAST_WIDTH if isinstance(cell, Cell101) else _LEAST_OTHER_WIDTH
    classes = _at_least(1, "classes", classes)
    channels = _at_least(1, "channels", channels)
    width = _at_least(least_width, "width", standard_width if width is None else width)
    depth = _at_least(1, "depth", standard_depth if depth is None else depth)
    if isinstance(cell, DartsCell):
        return DartsNetwork(cell, classes, channels, width, depth, auxiliary)
    if isinstance(cell, Cell101):
        return network_101(cell, classes, channels, width, depth)
    return network_201(cell, classes, channels, width, depth)


def known_cell(cell: Any) -> Cell:
    """Return a cell whose network can be built, from itself, its text or a DARTS genotype."""
    if isinstance(cell, str) and "~" in cell:
        # This is 201's notation, on any number of nodes. A "+" parts the nodes after the input.
        nodes = cell.count("+") + 2
        return EdgeCellSpace(Space201().operations, nodes).parse(cell)
    if isinstance(cell, str):
        return get_space("301" if "(" in cell else "101").parse(cell)
    if hasattr(cell, "normal_concat"):
        return DartsSpace().from_genotype(cell)
    if type(cell) not in STANDARD_SIZES:
        raise InputError(
            f"{excerpt(cell)} is no cell of the spaces 101, 201 or 301; build its network yourself"
        )
    return cell


def depth_for(cell: Cell, depth: int) -> int:
    """Return the depth at which the cell is trained. As in a recipe, 0 is the standard depth."""
    return max(depth, LEAST_DARTS_DEPTH) if depth and isinstance(cell, DartsCell) else depth


def _at_least(least: int, name: str, value: Any) -> int:
    """Return `value` as an `int`, or refuse it under its `name`."""
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)
