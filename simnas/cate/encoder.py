"""The CATE encoder (Yan et al., 2021): a cell as 64 numbers. It runs on NumPy alone.

>>> from simnas.spaces import get_space
>>> space = get_space("101")
>>> cell = space.parse("input conv3x3-bn-relu output | 0-1 1-2")
>>> load_encoder(space).encode([cell]).shape
(1, 64)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simnas.cate.presets import WIDTH, Recipe
from simnas.cate.tokens import LANGUAGES, Graphs
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Flags, Ints, Singles
from simnas.support.compatibility import ENCODER
from simnas.support.errors import InputError, unknown
from simnas.support.jit import kernel
from simnas.support.sources import digest_of
from simnas.support.tensors import Tensors, load_tensors, save_tensors

SHIPPED = Path(__file__).parent / "shipped"
_READOUTS = ("default", "mean", "last")
_AVERAGING = np.full((WIDTH, 1), 1 / WIDTH, np.float32)  # quicker than `mean`
_WHITENED_CELLS = 2000
_BATCH = 32  # graphs whose nodes fit the processor's cache


@dataclass(frozen=True)
class Pretraining:
    """How an encoder was made, and how well its model guessed held-out masked operations."""

    recipe: Recipe
    heads: int
    accuracy: float
    majority: float
    """The accuracy of always guessing the commonest operation."""
    guesses: int


class Whitening(NamedTuple):
    """(vector - centre) @ matrix varies equally in all directions, over random cells."""

    centre: Singles
    matrix: Singles


class Encoder:
    def __init__(self, weights: Tensors, pretraining: Pretraining) -> None:
        self.pretraining, self._weights = pretraining, weights
        self.space = get_space(pretraining.recipe.space)
        self._language = LANGUAGES[self.space.name]
        self._blocks = sum(name.endswith("widen.bias") for name in weights)
        contents = [weights[name].tobytes() for name in sorted(weights)]
        self.digest = digest_of([*contents, repr(pretraining).encode()])

    def encode(self, cells: Sequence[Cell | str]) -> Singles:
        """A row for each cell. A DARTS row has 128 numbers: the normal cell's, then the other's."""
        keys = self.space.keys([self.space.cell(cell) for cell in cells])
        numbers = self._language.graph_numbers(keys)
        return self.encode_graphs(numbers.ravel()).reshape(len(keys), numbers.shape[1] * WIDTH)

    def graphs(self, numbers: Ints) -> Graphs:
        return self._language.graphs(numbers, self.pretraining.recipe.mask)

    def encode_graphs(self, numbers: Ints) -> Singles:
        vectors = np.empty((len(numbers), WIDTH), np.float32)
        for first in range(0, len(numbers), _BATCH):
            tokens, visible = self.graphs(numbers[first : first + _BATCH])
            nodes = self._weights["embedding.weight"][tokens] * WIDTH**0.5
            for block in range(self._blocks):
                nodes = self._block(f"blocks.{block}.", nodes, visible)
            read = nodes[:, -1:] if self.pretraining.recipe.readout == "last" else nodes
            vectors[first : first + _BATCH] = self._norm("norm", read).mean(axis=1)
        return vectors

    @cached_property
    def whitening(self) -> Whitening:
        """Distances are taken after it. Two raw directions outweigh the other 62."""
        rng = np.random.default_rng(0)
        keys = self.space.keys([self.space.sample(rng) for _ in range(_WHITENED_CELLS)])
        vectors = self.encode_graphs(self._language.first_graphs(keys))
        variances, axes = np.linalg.eigh(np.cov(vectors.T))
        matrix = axes / (variances + 1e-5 * variances.max()) ** 0.5
        return Whitening(vectors.mean(axis=0), matrix.astype(np.float32))

    def save(self, path: Path) -> None:
        save_tensors(path, ENCODER, self._weights, self.pretraining)

    def _block(self, name: str, nodes: Singles, visible: Flags) -> Singles:
        """The twin of `cate_model.Block`."""
        normalised = self._norm(name + "attention_norm", nodes)
        projected = self._linear(name + "queries_keys_values", normalised)
        nodes += self._linear(
            name + "attended", _attend(projected, visible, self.pretraining.heads)
        )
        hidden = self._linear(name + "widen", self._norm(name + "feed_norm", nodes))
        nodes += self._linear(name + "narrow", np.maximum(hidden, 0, out=hidden))
        return nodes

    def _linear(self, name: str, inputs: Singles) -> Singles:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[name + ".weight"].T
        outputs += self._weights[name + ".bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _norm(self, name: str, inputs: Singles) -> Singles:
        centred = inputs - inputs @ _AVERAGING
        centred *= (np.vecdot(centred, centred)[..., None] / WIDTH + 1e-5) ** -0.5
        centred *= self._weights[name + ".weight"]
        centred += self._weights[name + ".bias"]
        return centred


@kernel
def _attend(projected: Singles, visible: Flags, heads: int) -> Singles:
    """Each node's softmax-weighted mean of the values that it sees; of all, if it sees none."""
    graphs, nodes, size = len(visible), visible.shape[1], WIDTH // heads
    parts = projected.reshape(graphs, nodes, 3, heads, size)  # queries, keys and values
    mixed, scores = np.zeros((graphs, nodes, heads, size), np.float32), np.empty(nodes, np.float32)
    for graph, node, head in np.ndindex(graphs, nodes, heads):
        sees, total = visible[graph, node], np.float32(0)
        for other in range(nodes):
            score = np.float32(0 if sees[other] else -1e9)
            for at in range(size * sees[other]):
                score += parts[graph, node, 0, head, at] * parts[graph, other, 1, head, at]
            scores[other] = score
        highest = scores.max()
        for other in range(nodes):
            if scores[other] - highest > -1e6:
                weight = np.exp((scores[other] - highest) / np.float32(np.sqrt(size)))
                total += weight
                for at in range(size):
                    mixed[graph, node, head, at] += weight * parts[graph, other, 2, head, at]
        for at in range(size):
            mixed[graph, node, head, at] /= total
    return mixed.reshape(graphs, nodes, WIDTH)


def load_encoder(
    space: Space | str, encoder: str | PathLike[str] = "small", readout: str = "default"
) -> Encoder:
    """One of the encoders that come with simnas, by name, or a file that pre-training wrote.

    A cell's vector is the "mean" of its nodes', or the "last" node's; by default as in its recipe.
    """
    if readout not in _READOUTS:
        raise unknown("readout", readout, _READOUTS)
    space = get_space(space)
    if space.name not in LANGUAGES:
        raise InputError(f"CATE encodes the spaces 101 and 301, not {space.title}; use subo")
    shipped = {path.stem.partition("-")[2]: path for path in SHIPPED.glob(f"{space.name}-*")}
    path = shipped.get(str(encoder)) or Path(encoder).expanduser()
    if not path.is_file():
        raise InputError(
            f"there is no encoder {str(encoder)!r}; name a file, or one of "
            + ", ".join(sorted(shipped))
        )
    loaded = read_encoder(path, readout)
    if loaded.space.name != space.name:
        raise InputError(
            f"{path} encodes {loaded.space.title}, not {space.title}; pre-train one for that space"
        )
    return loaded


def read_encoder(path: Path, readout: str = "default") -> Encoder:
    return _read(path.resolve(), readout, path.exists() and path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _read(path: Path, readout: str, changed_at: int) -> Encoder:
    weights, pretraining = load_tensors(path, ENCODER, Pretraining)
    if readout != "default":
        pretraining = replace(pretraining, recipe=replace(pretraining.recipe, readout=readout))
    return Encoder(weights, pretraining)
