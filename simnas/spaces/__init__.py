"""Search spaces, which say what the cells are, which are neighbours and what features they have.

`base` has the interface. `nb101/` and `darts/` are the spaces of NAS-Bench-101 and 301, whose cells
are single integers (`keyed`). Users make their own with `categorical`, `node_cells` or
`edge_cells`, which also has NAS-Bench-201's space. Spaces of graphs share `graph_text` and
`graph_measures`. `space_check` tries the rules that every space must keep.
"""

from simnas.spaces.base import Space
from simnas.spaces.darts.space import DartsSpace
from simnas.spaces.edge_cells import Space201
from simnas.spaces.nb101.space import Space101
from simnas.support.errors import unknown

_SPACES: dict[str, Space] = {space.name: space for space in (Space101(), Space201(), DartsSpace())}


def get_space(name: str | int | Space) -> Space:
    """Return the built-in space "101", "201" or "301". A `Space` is returned as it is."""
    if isinstance(name, Space):
        return name
    if str(name) not in _SPACES:
        raise unknown("space", name, _SPACES)
    return _SPACES[str(name)]
