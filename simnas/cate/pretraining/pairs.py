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
_SELECTED_SHARE, _MASKED_SHARE = 0.2, 0.8


class Similarity(NamedTuple):
    attribute: Callable[[Ints], Ints]  # P
    delta: int  # δ
    partners: int  # K


SIMILARITIES = {
    "101": Similarity(parameter_counts, 2_000_000, 2),
    "301": Similarity(lambda keys: multiply_add_counts(keys, 32, 8), 5_000_000, 1),
}


def split_into_pairs(
    keys: Ints, similarity: Similarity, at_random: bool, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Training and held-out pairs of keys, each shuffled. No cell is in both."""
    held_out, training = np.split(rng.permutation(keys), [int(_HELD_OUT_SHARE * len(keys))])

    def paired(part: Ints) -> Ints:
        # If all cells count as alike, any earlier one of the shuffled cells may be the partner.
        attribute = np.zeros_like(part) if at_random else similarity.attribute(part)
        pairs = similar_pairs(attribute, similarity.delta, similarity.partners, rng)
        return rng.permutation(part[pairs])

    return paired(training), paired(held_out)


def similar_pairs(attribute: Ints, delta: int, partners: int, rng: np.random.Generator) -> Ints:
    """Pair each index with distinct random earlier ones whose attribute is at most δ lower."""
    order = np.argsort(attribute, kind="stable")
    ranks = np.arange(len(order))
    lowest = attribute[order].searchsorted(attribute[order] - delta)
    drawn = np.empty((0, len(order)), np.int64)
    for taken in range(partners):
        partner = lowest + rng.integers(np.maximum(ranks - lowest - taken, 1))
        for earlier in np.sort(drawn, axis=0):
            partner += partner >= earlier
        drawn = np.vstack([drawn, partner])
    pairs = np.column_stack([np.tile(ranks, partners), drawn.ravel()])
    return order[pairs[pairs[:, 1] < pairs[:, 0]]]  # the lowest cells have too few partners


def corrupted(tokens: Ints, vocabulary: int, rng: np.random.Generator) -> tuple[Ints, Flags]:
    """The tokens with some replaced, mostly by MASK, and which of them are to be predicted."""
    selected = (rng.random(tokens.shape) < _SELECTED_SHARE) & (tokens != PADDING)
    random = rng.integers(INPUT_TOKEN, vocabulary, tokens.shape)
    replacements = np.where(rng.random(tokens.shape) < _MASKED_SHARE, MASK, random)
    return np.where(selected, replacements, tokens), selected
