"""The encodings that the poster compares. Each turns cells into vectors of one length."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simnas.algorithms.settings import PoolSettings
from simnas.cate.encoder import Encoder, load_encoder
from simnas.cate.tokens import LANGUAGES, fingerprints
from simnas.spaces.base import Space
from simnas.spaces.nb101.features import FEATURE_COUNT, IN_DEGREES, feature_table
from simnas.support.arrays import Ints, Levels, Singles, Words
from simnas.support.errors import InputError

Vectors = NDArray[Any]
"""A row for each cell, of bits or of floats."""

_SHORT_PATHS = 1 + 3 + 9 + 27  # There are this many paths of up to three operations.


class Encoding(ABC):
    """A way to turn cells, given by their keys, into vectors."""

    identity: str
    """Names the encoding in the key under which its pool is cached."""
    whitening: Singles | None = None
    """The matrix after which distances are Euclidean, if they are not as they stand."""

    @abstractmethod
    def vectors(self, keys: Ints) -> Vectors:
        """Return the vector of each cell with one of those keys."""

    @abstractmethod
    def fingerprints(self, keys: Ints) -> Words:
        """Return a number for each cell, which is equal for cells with the same vector."""


class Cate(Encoding):
    """The centred vectors of a pretrained CATE encoder."""

    def __init__(self, encoder: Encoder) -> None:
        self.identity = f"cate {encoder.digest}"
        self._encoder = encoder
        self._centre, self.whitening = encoder.whitening
        self._language = LANGUAGES[encoder.space.name]

    def vectors(self, keys: Ints) -> Vectors:
        # A warm start may bring a DARTS genotype with two different cells. It gets their mean.
        numbers = self._language.graph_numbers(keys)
        distinct, places = np.unique(numbers, return_inverse=True)
        by_cell_and_graph = self._encoder.encode_graphs(distinct)[places]
        return by_cell_and_graph.mean(axis=1) - self._centre

    def fingerprints(self, keys: Ints) -> Words:
        return fingerprints(*self._encoder.graphs(self._language.first_graphs(keys)))


class Binary(Encoding):
    """Bits that say which edges and operations, or which paths, a cell has."""

    def __init__(self, name: str, space: str) -> None:
        self.identity = name
        if name == "adjacency":
            self._bits = partial(_adjacency_bits, space)
        elif space == "101":
            count = {"truncated": _SHORT_PATHS, "paths": IN_DEGREES, "extended": FEATURE_COUNT}
            self._bits = partial(_path_bits, count[name])
        else:
            raise InputError(f"a pool of DARTS cells has no {name} encoding; use cate or adjacency")

    def vectors(self, keys: Ints) -> Vectors:
        return self._bits(keys)

    def fingerprints(self, keys: Ints) -> Words:
        octets = np.packbits(self._bits(keys), axis=1)
        # A sum with fixed random weights, which wraps around at 64 bits, serves as a hash.
        weights = np.random.default_rng(0).integers(2**64, size=octets.shape[1], dtype=np.uint64)
        return octets @ weights


def encoding_of(space: Space, settings: PoolSettings) -> Encoding:
    """Return the encoding that the settings name, or refuse a space that has no pool."""
    if settings.encoding == "cate":
        return Cate(load_encoder(space, settings.encoder, settings.readout))
    if space.name not in LANGUAGES:
        raise InputError(f"only the spaces 101 and 301 have a pool, not {space.title}; use subo")
    return Binary(settings.encoding, space.name)


def _adjacency_bits(space: str, keys: Ints) -> Levels:
    """Return the adjacency matrix's upper triangle, and a bit for each node and operation."""
    language = LANGUAGES[space]
    tokens, adjacency = language.nodes(language.first_graphs(keys))
    sources, targets = np.triu_indices(tokens.shape[1], 1)
    edges = adjacency[:, sources, targets]
    inner_nodes = tokens[:, 1:-1]
    operations = inner_nodes[:, :, None] == np.array(language.operations)
    return np.hstack([edges, operations.reshape(len(keys), -1)]).astype(np.uint8)


def _path_bits(count: int, keys: Ints) -> Levels:
    """Return the first `count` bits of the extended encoding, which starts with the paths."""
    bits = np.zeros((len(keys), FEATURE_COUNT + 1), np.uint8)  # NO_FEATURE sets the last column.
    np.put_along_axis(bits, feature_table(keys), 1, axis=1)
    return bits[:, :count]
