"""What a cell is: one module for each search space."""

from errors import unknown
from spaces.base import Space
from spaces.nb101 import Space101

_SPACES: dict[str, Space] = {space.name: space for space in (Space101(),)}


def get_space(name: str | int) -> Space:
    """The built-in space of that name: "101"."""
    if str(name) not in _SPACES:
        raise unknown("space", name, _SPACES)
    return _SPACES[str(name)]
