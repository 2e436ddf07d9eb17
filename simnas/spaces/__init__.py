"""What a cell is: one module for each search space."""

from simnas.spaces.base import Space
from simnas.spaces.darts.space import DartsSpace
from simnas.spaces.edge_cells import Space201
from simnas.spaces.nb101.space import Space101
from simnas.support.errors import unknown

_SPACES: dict[str, Space] = {space.name: space for space in (Space101(), Space201(), DartsSpace())}


def get_space(name: str | int | Space) -> Space:
    """The built-in space of that name: "101", "201" or "301". A space is returned as it is."""
    if isinstance(name, Space):
        return name
    if str(name) not in _SPACES:
        raise unknown("space", name, _SPACES)
    return _SPACES[str(name)]
