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

# Width and depth in the benchmarks, and in the DARTS paper's evaluation.
_STANDARD_SIZES = {Cell101: (128, 3), EdgeCell: (16, 5), DartsCell: (36, 20)}
LEAST_WIDTH = 5  # five vertices of a 101 cell may share the channels


def build_network(
    cell: Cell | str,
    classes: int,
    *,
    width: int | None = None,
    depth: int | None = None,
    channels: int = 3,
    auxiliary: bool = False,
) -> "CellNetwork":
    """A `torch.nn.Module` from images of `channels` channels and any size to logits.

    `width` is the channels of the first cells. `depth` is the cells in each of the three stacks,
    or for DARTS all cells. They default to the standard sizes. `auxiliary` adds its second head.
    """
    require_extra("torch", "building a network")
    from simnas.training.nets.darts import DartsNetwork
    from simnas.training.nets.nb101 import network_101
    from simnas.training.nets.nb201 import network_201

    cell = known_cell(cell)
    standard_width, standard_depth = _STANDARD_SIZES[type(cell)]
    sizes = (
        _at_least(1, "classes", classes),
        _at_least(1, "channels", channels),
        _at_least(
            LEAST_WIDTH if isinstance(cell, Cell101) else 2,
            "width",
            standard_width if width is None else width,
        ),
        _at_least(1, "depth", standard_depth if depth is None else depth),
    )
    if isinstance(cell, DartsCell):
        return DartsNetwork(cell, *sizes, auxiliary)
    return network_101(cell, *sizes) if isinstance(cell, Cell101) else network_201(cell, *sizes)


def known_cell(cell: Any) -> Cell:
    if isinstance(cell, str) and "~" in cell:  # 201's operations, on any number of nodes
        return EdgeCellSpace(Space201().operations, cell.count("+") + 2).parse(cell)
    if isinstance(cell, str):
        return get_space("301" if "(" in cell else "101").parse(cell)
    if hasattr(cell, "normal_concat"):
        return DartsSpace().from_genotype(cell)
    if type(cell) not in _STANDARD_SIZES:
        raise InputError(
            f"{excerpt(cell)} is no cell of the spaces 101, 201 or 301; build its network yourself"
        )
    return cell


def _at_least(least: int, name: str, value: Any) -> int:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)
