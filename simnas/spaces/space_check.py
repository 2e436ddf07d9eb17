"""`check_space`: tries the rules that algorithms, tables and journals rely on in any space."""

import pickle
import re
from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.stats import chisquare

from simnas.spaces import get_space
from simnas.spaces.base import NO_FEATURE, Cell, Space
from simnas.support.errors import ContractError, InputError, excerpt
from simnas.support.users_code import describe_error

_CELLS_WITH_MOVES, _CELLS_WITH_SHUFFLES = 15, 2
_MOST_GROUPS, _DRAWS_FOR_A_GROUP = 250, 8
_SIGNIFICANCE = 1e-4
_MOST_LISTED = 2000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def check_space(space: Space | str, *, samples: int = 60) -> None:
    """Raise a `ContractError` if the space breaks a rule that searches rely on.

    Args:
        space: A `Space`, or the name of a built-in one.
        samples: The rules are tried on this many random cells.
    """
    space = get_space(space)
    if not (isinstance(samples, int) and samples >= 2):
        raise InputError(f"samples is a whole number from 2, not {samples!r}")
    cells: list[Cell] = []
    for rule, check in _RULES.items():
        breach = f"{space.title} breaks a rule: {rule}"
        try:
            cells = cells or _sample(space, samples)
            check(space, cells)
        except ContractError as error:
            raise ContractError(f"{breach}; {error}") from None
        except Exception as error:
            raise ContractError(f"{breach}; mend this {describe_error(error)}") from error


def _sample(space: Space, count: int) -> list[Cell]:
    rng = np.random.default_rng(0)
    return [space.sample(rng) for _ in range(count)]


def _require(holds: object, mend: str) -> None:
    if not holds:
        raise ContractError(mend)


def _check_sampling(space: Space, cells: list[Cell]) -> None:
    _require(_sample(space, len(cells)) == cells, "let decode depend on its vector alone")


def _check_hashing(space: Space, cells: list[Cell]) -> None:
    try:
        hashes_agree = set(cells) == set(_sample(space, len(cells)))
    except TypeError:
        hashes_agree = False
    _require(hashes_agree, "use tuples or frozen dataclasses as cells")


def _check_variety(space: Space, cells: list[Cell]) -> None:
    _require(len(set(cells)) > 1 or space.size == 1, "have decode use all of [0, 1] in each number")


def _check_text(space: Space, cells: list[Cell]) -> None:
    for cell in cells:
        _require(not _ADDRESS.search(str(cell)), f"keep the memory address out of {excerpt(cell)}")
        _require(space.parse(str(cell)) == cell, f"make parse(str(cell)) equal {excerpt(cell)}")


def _check_pickling(space: Space, cells: list[Cell]) -> None:
    _require(pickle.loads(pickle.dumps(cells)) == cells, "compare cells by their contents")


def _check_keys(space: Space, cells: list[Cell]) -> None:
    keys = np.array([space.key(cell) for cell in cells], np.int64)
    _require(len(set(keys.tolist())) == len(set(cells)), "let key depend on the whole cell")


def _check_corners(space: Space, cells: list[Cell]) -> None:
    corners = [space.decode(np.full(space.dimensions, edge)) for edge in (0.0, 1.0)]
    _check_text(space, [cell for cell in corners if cell is not None])


def _check_vectors(space: Space, cells: list[Cell]) -> None:
    rng = np.random.default_rng(1)
    for cell in cells:
        if (vector := space.vector(cell, rng)) is not None:
            is_point = np.shape(vector) == (space.dimensions,) and np.min(vector) >= 0
            _require(is_point and np.max(vector) <= 1, "return `dimensions` numbers from 0 to 1")
            _require(space.decode(vector) == cell, f"mend it for {excerpt(cell)}, or leave it out")


def _check_genes(space: Space, cells: list[Cell]) -> None:
    _require(len(space.genes()) == space.dimensions, "return one Gene for each dimension")


def _check_neighbours(space: Space, cells: list[Cell]) -> None:
    """A move need not have a way back, and a single cell may have no move at all."""
    has_moves = any(space.neighbours(cell) for cell in cells)
    _require(has_moves or space.size == 1, "return the cells that are one small change away")
    for cell in cells[:_CELLS_WITH_MOVES]:
        neighbours = space.neighbours(cell)
        _require(
            len(set(neighbours) - {cell}) == len(neighbours),
            f"leave repeats and the cell itself out of the neighbours of {excerpt(cell)}",
        )
        _check_text(space, neighbours)


def _check_shuffled(space: Space, cells: list[Cell]) -> None:
    for cell in cells[:_CELLS_WITH_MOVES]:
        shuffled = space.shuffled_neighbours(cell, np.random.default_rng(2))
        neighbours = space.neighbours(cell)
        _require(
            sorted(map(str, islice(shuffled, len(neighbours) + 1))) == sorted(map(str, neighbours)),
            f"mend it for {excerpt(cell)}, or leave it out",
        )


def _check_fair_order(space: Space, cells: list[Cell]) -> None:
    """Test the first two places of many shuffles. Very many neighbours are counted in groups."""
    if type(space).shuffled_neighbours is Space.shuffled_neighbours:
        return
    rng = np.random.default_rng(3)
    for cell in cells[:_CELLS_WITH_SHUFFLES]:
        neighbours = space.neighbours(cell)
        groups = min(len(neighbours), _MOST_GROUPS)
        if groups < 2:
            continue
        group_of = {other: i * groups // len(neighbours) for i, other in enumerate(neighbours)}
        draws = _DRAWS_FOR_A_GROUP * max(groups, _DRAWS_FOR_A_GROUP)
        expected = np.bincount(list(group_of.values())) * draws / len(neighbours)
        starts = [list(islice(space.shuffled_neighbours(cell, rng), 2)) for _ in range(draws)]
        for at_one_place in zip(*starts, strict=True):
            counts = np.bincount([group_of[other] for other in at_one_place], minlength=groups)
            _require(chisquare(counts, expected).pvalue > _SIGNIFICANCE, "shuffle them with rng")


def _check_features(space: Space, cells: list[Cell]) -> None:
    for feature in space.features(cells[0]):
        _require(not _ADDRESS.search(repr(feature)), f"keep the memory address out of {feature!r}")
    table = space.feature_table(cells)
    are_bits = ((table >= NO_FEATURE) & (table < space.feature_count)).all()
    _require(are_bits, "keep every bit of feature_table below feature_count")
    _require(len(space.feature_table([])) == 0, "have feature_table return no rows for no cells")
    kinds = {frozenset(row) - {NO_FEATURE} for row in table.tolist()}
    _require(len(kinds) > 1 or space.size == 1, "return what the cell has, such as its options")


def _check_listing(space: Space, cells: list[Cell]) -> None:
    """Check `size` and `cells`, though only the start of a long list is read."""
    _require(space.size is None or space.size >= len(set(cells)), "raise size, or leave it None")
    if (space.size or 0) > _MOST_LISTED or (listing := space.cells()) is None:
        return
    listed = list(islice(listing, _MOST_LISTED + 1))
    _require(len(set(listed)) == len(listed), "have cells give each cell once")
    _require(space.size in (None, len(listed)), "set size to the number of cells, or leave it None")
    _require(len(listed) > _MOST_LISTED or set(listed) >= set(cells), "have cells give every cell")


_RULES: dict[str, Callable[[Space, list[Cell]], None]] = {
    "the same seed must give equal cells": _check_sampling,
    "cells must be hashable": _check_hashing,
    "random cells must vary": _check_variety,
    "a cell's text must give the cell back": _check_text,
    "a pickled cell must equal the original": _check_pickling,
    "different cells must have different keys": _check_keys,
    "decode must take 0 and 1 too": _check_corners,
    "vector must be the inverse of decode": _check_vectors,
    "genes must describe the whole vector": _check_genes,
    "neighbours must be other cells, each once": _check_neighbours,
    "shuffled_neighbours must give the same cells as neighbours": _check_shuffled,
    "every order of shuffled_neighbours must be equally likely": _check_fair_order,
    "features must tell cells apart, alike in every process": _check_features,
    "size and cells must agree with the cells that there are": _check_listing,
}
