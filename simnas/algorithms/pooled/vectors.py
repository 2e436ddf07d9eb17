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

Vectors = NDArray[Any]  # a row for each cell

_SHORT_PATHS = 1 + 3 + 9 + 27  # of up to three operations


class Encoding(ABC):
    identity: str
    whitening: Singles | None = None
    """The matrix after which distances are Euclidean, if they are not as they stand."""

    @abstractmethod
    def vectors(self, keys: Ints) -> Vectors: ...

    @abstractmethod
    def fingerprints(self, keys: Ints) -> Words:
        """Equal for cells with one vector."""


class Cate(Encoding):
    def __init__(self, encoder: Encoder) -> None:
        self.identity, self._encoder = f"cate {encoder.digest}", encoder
        self._centre, self.whitening = encoder.whitening
        self._language = LANGUAGES[encoder.space.name]

    def vectors(self, keys: Ints) -> Vectors:
        # A warm start may bring a DARTS genotype with two different cells. It gets their mean.
        numbers = self._language.graph_numbers(keys)
        distinct, places = np.unique(numbers, return_inverse=True)
        return self._encoder.encode_graphs(distinct)[places].mean(axis=1) - self._centre

    def fingerprints(self, keys: Ints) -> Words:
        return fingerprints(*self._encoder.graphs(self._language.first_graphs(keys)))


class Binary(Encoding):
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
        return octets @ np.random.default_rng(0).integers(2**64, size=octets.shape[1], dtype="u8")


def encoding_of(space: Space, settings: PoolSettings) -> Encoding:
    if settings.encoding == "cate":
        return Cate(load_encoder(space, settings.encoder, settings.readout))
    if space.name not in LANGUAGES:
        raise InputError(f"only the spaces 101 and 301 have a pool, not {space.title}; use subo")
    return Binary(settings.encoding, space.name)


def _adjacency_bits(space: str, keys: Ints) -> Levels:
    """The upper triangle of the adjacency matrix, and a bit for each node and operation."""
    language = LANGUAGES[space]
    tokens, adjacency = language.nodes(language.first_graphs(keys))
    edges = adjacency[:, *np.triu_indices(tokens.shape[1], 1)]
    operations = tokens[:, 1:-1, None] == np.array(language.operations)
    return np.hstack([edges, operations.reshape(len(keys), -1)]).astype(np.uint8)


def _path_bits(count: int, keys: Ints) -> Levels:
    bits = np.zeros((len(keys), FEATURE_COUNT + 1), np.uint8)  # the last is NO_FEATURE's
    np.put_along_axis(bits, feature_table(keys), 1, axis=1)
    return bits[:, :count]
