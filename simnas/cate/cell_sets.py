"""The sets of cells that CATE is pre-trained on, and that its searches choose from."""

import numpy as np

from simnas.cate.tokens import LANGUAGES, PADDING
from simnas.spaces.darts.graph import SINGLE_CELLS
from simnas.spaces.nb101.space import all_keys
from simnas.support.arrays import Ints
from simnas.support.errors import InputError

DARTS_CELLS = 1_000_000
# Of NAS-Bench-101, for the experiment outside the training space: vertices and edges.
SUBSETS = {"small": (range(2, 7), range(1, 8)), "six-vertices": (range(6, 7), range(7, 10))}


def pool_keys(space: str, subset: str = "all", darts_cells: int = DARTS_CELLS) -> Ints:
    """Of 101, all cells or a subset. Of DARTS, random genotypes whose two cells are the same."""
    if space == "301":
        if subset != "all":
            raise InputError(f"only NAS-Bench-101 has the subset {subset!r}; leave it out")
        numbers = np.random.default_rng(0).choice(SINGLE_CELLS, darts_cells, replace=False)
        return numbers * (SINGLE_CELLS + 1)
    if subset == "all":
        return all_keys()
    tokens, adjacency = LANGUAGES[space].nodes(all_keys())
    vertices, edges = SUBSETS[subset]
    chosen = np.isin((tokens != PADDING).sum(1), vertices) & np.isin(adjacency.sum((1, 2)), edges)
    return all_keys()[chosen]
