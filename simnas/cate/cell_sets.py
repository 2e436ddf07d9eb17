"""The sets of cells that CATE is pre-trained on, and that its searches choose from."""

from typing import NamedTuple

import numpy as np

from simnas.cate.tokens import LANGUAGES, PADDING
from simnas.spaces.darts.graph import SINGLE_CELLS
from simnas.spaces.nb101.space import all_keys
from simnas.support.arrays import Ints
from simnas.support.errors import InputError

DARTS_CELLS = 1_000_000


class Subset(NamedTuple):
    """The cells of NAS-Bench-101 that have these numbers of vertices and of edges."""

    vertices: range
    edges: range


# One experiment pre-trains on the first, and searches the second.
SUBSETS = {
    "small": Subset(vertices=range(2, 7), edges=range(1, 8)),
    "six-vertices": Subset(vertices=range(6, 7), edges=range(7, 10)),
}


def pool_keys(space: str, subset: str = "all", darts_cells: int = DARTS_CELLS) -> Ints:
    """Return the keys of a pool's cells, which are the same in every call.

    For 101 they are all cells, or one of `SUBSETS`. For DARTS they are `darts_cells` random
    genotypes whose normal and reduction cells are the same.
    """
    if space == "301":
        if subset != "all":
            raise InputError(f"only NAS-Bench-101 has the subset {subset!r}; leave it out")
        numbers = np.random.default_rng(0).choice(SINGLE_CELLS, darts_cells, replace=False)
        # A key is the normal cell's number, plus SINGLE_CELLS times the reduction cell's.
        return numbers + SINGLE_CELLS * numbers
    if subset == "all":
        return all_keys()
    tokens, adjacency = LANGUAGES[space].nodes(all_keys())
    vertices, edges = SUBSETS[subset]
    vertex_counts = (tokens != PADDING).sum(axis=1)
    edge_counts = adjacency.sum(axis=(1, 2))
    chosen = np.isin(vertex_counts, vertices) & np.isin(edge_counts, edges)
    return all_keys()[chosen]
