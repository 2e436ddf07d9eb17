"""What a cell is: one module for each search space."""

from errors import unknown
from spaces.base import Space
from spaces.darts import DartsSpace
from spaces.nb101 import Space101

_SPACES: dict[str, Space] = {space.name: space for space in (Space101(), DartsSpace())}


def get_space(name: str | int) -> Space:
    """The built-in space of that name: "101" or "301"."""
    if str(name) not in _SPACES:
        raise unknown("space", name, _SPACES)
    return _SPACES[str(name)]
