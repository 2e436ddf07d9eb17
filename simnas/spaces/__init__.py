"""Search spaces, which say what the cells are, which are neighbours and what features they have.

`base` has the interface. `nb101/` and `darts/` are the spaces of NAS-Bench-101 and 301, whose cells
are single integers (`keyed`). `parameters/` has the one space of named values. `categorical`,
`edge_cells` (with NAS-Bench-201's space) and `tabular/` are kinds of it. `node_cells` has graphs
with operations on their nodes. Spaces of graphs share `graph_text` and `graph_measures`.
`feasible_cells` serves `where`, and `space_check` tries the rules that every space must keep.
`wording` names features, and `identities` makes a journal's space anew.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from simnas.spaces.base import NarrowedSpace, Space
from simnas.support.errors import unknown


@cache
def _built_in() -> dict[str, Space]:
    # They are imported late, so that a worker can unpickle a cell without loading Numba.
    from simnas.spaces.darts.space import DartsSpace
    from simnas.spaces.edge_cells import Space201
    from simnas.spaces.nb101.space import Space101

    return {space.name: space for space in (Space101(), Space201(), DartsSpace())}


def is_built_in(space: Space) -> bool:
    """Say whether a space has the cells of a built-in one, or some of them."""
    if isinstance(space, NarrowedSpace):
        return is_built_in(space.whole)
    return any(type(space) is type(built_in) for built_in in _built_in().values())


def get_space(name: str | int | Space | Mapping[str, Any]) -> Space:
    """Return the built-in space "101", "201" or "301".

    A `Space` is returned as it is, and a dict of parameters becomes a `ParameterSpace`.
    """
    if isinstance(name, Mapping):
        from simnas.spaces.parameters.space import ParameterSpace

        return ParameterSpace(name)
    if isinstance(name, Space):
        return name
    if str(name) not in _built_in():
        raise unknown("space", name, _built_in())
    return _built_in()[str(name)]
