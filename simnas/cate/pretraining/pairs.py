"""CATE's training data: pairs of computationally similar cells, with some tokens hidden.

It is made from the cells alone. No accuracy is involved.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simnas.cate.tokens import INPUT_TOKEN, MASK, PADDING
from simnas.spaces.darts.size import multiply_add_counts
from simnas.spaces.nb101.size import parameter_counts
from simnas.support.arrays import Flags, Ints

_HELD_OUT_SHARE = 0.05
_SELECTED_SHARE = 0.2  # This share of the tokens is to be guessed.
_MASKED_SHARE = 0.8  # This share of those is shown as MASK, and the rest as random tokens.


class Similarity(NamedTuple):
    """What makes two cells computationally similar, and how many partners a cell gets."""

    attribute: Callable[[Ints], Ints]
    """It returns the size of each key's network, which is the paper's P."""
    delta: int
    """A partner is at most this much smaller, which is the paper's δ."""
    partners: int
    """Each cell is paired with this many others, which is the paper's K."""


def _darts_multiply_adds(keys: Ints) -> Ints:
    return multiply_add_counts(keys, width=32, depth=8)


SIMILARITIES = {
    "101": Similarity(parameter_counts, delta=2_000_000, partners=2),
    "301": Similarity(_darts_multiply_adds, delta=5_000_000, partners=1),
}


def split_into_pairs(
    keys: Ints, similarity: Similarity, at_random: bool, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the training pairs and the held-out pairs, as shuffled rows of two keys.

    No cell is in both. With `at_random`, partners need not be similar.
    """
    held_out, training = np.split(rng.permutation(keys), [int(_HELD_OUT_SHARE * len(keys))])

    def paired(part: Ints) -> Ints:
        # If all cells count as alike, any earlier one of the shuffled cells may be the partner.
        attribute = np.zeros_like(part) if at_random else similarity.attribute(part)
        pairs = similar_pairs(attribute, similarity.delta, similarity.partners, rng)
        return rng.permutation(part[pairs])

    return paired(training), paired(held_out)


def similar_pairs(attribute: Ints, delta: int, partners: int, rng: np.random.Generator) -> Ints:
    """Return rows of two places in `attribute`: a cell, and one of its random partners.

    A cell's partners are distinct, come before it in the order of the attribute, and are at most
    `delta` lower in it.
    """
    order = np.argsort(attribute, kind="stable")
    ranks = np.arange(len(order))
    # The cell of each rank chooses among the ranks from its lowest up to, but not, its own.
    lowest = attribute[order].searchsorted(attribute[order] - delta)
    drawn = np.empty((0, len(order)), np.int64)
    for taken in range(partners):
        # Draw among the ranks that are still free, and then step over those already drawn.
        partner = lowest + rng.integers(np.maximum(ranks - lowest - taken, 1))
        for earlier in np.sort(drawn, axis=0):
            partner += partner >= earlier
        drawn = np.vstack([drawn, partner])
    own_ranks, partner_ranks = np.tile(ranks, partners), drawn.ravel()
    pairs = np.column_stack([own_ranks, partner_ranks])
    # A cell with too few possible partners has drawn some that do not come before it.
    return order[pairs[partner_ranks < own_ranks]]


def corrupted(tokens: Ints, vocabulary: int, rng: np.random.Generator) -> tuple[Ints, Flags]:
    """Return the tokens with some replaced, mostly by MASK, and which are to be guessed.

    All three arrays have the shape (graphs, nodes). `vocabulary` is the number of tokens.
    """
    selected = (rng.random(tokens.shape) < _SELECTED_SHARE) & (tokens != PADDING)
    random = rng.integers(INPUT_TOKEN, vocabulary, tokens.shape)
    replacements = np.where(rng.random(tokens.shape) < _MASKED_SHARE, MASK, random)
    return np.where(selected, replacements, tokens), selected
