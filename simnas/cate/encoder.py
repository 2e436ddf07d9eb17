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
from simnas.support.files import expanded
from simnas.support.jit import kernel
from simnas.support.sources import digest_of
from simnas.support.tensors import Tensors, load_tensors, save_tensors

SHIPPED = Path(__file__).parent / "shipped"
_READOUTS = ("default", "mean", "last")
_AVERAGING = np.full((WIDTH, 1), 1 / WIDTH, np.float32)  # A product is quicker than `mean`.
_WHITENED_CELLS = 2000
_BATCH = 32  # The nodes of this many graphs fit the processor's cache.
_NORM_EPSILON = 1e-5  # It is that of PyTorch's LayerNorm.
_VARIANCE_FLOOR = 1e-5  # This share of the greatest variance keeps whitening from amplifying noise.
_QUERY, _KEY, _VALUE = range(3)
# This is the attention score of a node that is not seen. It is not the poster's −∞: a node that
# sees none then attends to all evenly, which is how the output node sums up the cell.
HIDDEN_SCORE = -1e9
# A score that lies this far below the highest belongs to a hidden node, and gets no weight.
_HIDDEN_GAP = 1e6


@dataclass(frozen=True)
class Pretraining:
    """How an encoder was made, and how well its model guessed held-out masked operations."""

    recipe: Recipe
    heads: int
    """The attention heads of each block, which the weights alone do not show."""
    accuracy: float
    """The share of the guesses that were right."""
    majority: float
    """The accuracy of always guessing the commonest operation."""
    guesses: int
    """How many operations were guessed."""


class Whitening(NamedTuple):
    """A map under which the vectors of random cells vary equally in all directions.

    It takes a vector to `(vector - centre) @ matrix`.
    """

    centre: Singles
    matrix: Singles


class Encoder:
    """A pre-trained Transformer that turns the cells of one space into vectors.

    Get one from `load_encoder`. `weights` are those of a `pretraining.transformer.Stack`, by name.
    `digest` identifies the encoder in stored runs and cached vectors.
    """

    def __init__(self, weights: Tensors, pretraining: Pretraining) -> None:
        self.pretraining, self._weights = pretraining, weights
        self.space = get_space(pretraining.recipe.space)
        self._language = LANGUAGES[self.space.name]
        self._blocks = sum(name.endswith("widen.bias") for name in weights)
        self.digest = _digest(weights, pretraining)

    def encode(self, cells: Sequence[Cell | str]) -> Singles:
        """Return a row of 64 numbers for each cell, which may be given as its text.

        A DARTS row has 128: the normal cell's, and then the reduction cell's.
        """
        keys = self.space.keys([self.space.cell(cell) for cell in cells])
        numbers = self._language.graph_numbers(keys)
        return self.encode_graphs(numbers.ravel()).reshape(len(keys), numbers.shape[1] * WIDTH)

    def graphs(self, numbers: Ints) -> Graphs:
        """Return the graphs with these numbers, under the mask that the encoder was trained on."""
        return self._language.graphs(numbers, self.pretraining.recipe.mask)

    def encode_graphs(self, numbers: Ints) -> Singles:
        """Return the vectors of the graphs with these numbers, in the shape (graphs, WIDTH)."""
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
        """Distances are taken after this map, as two raw directions outweigh the other 62."""
        rng = np.random.default_rng(0)
        keys = self.space.keys([self.space.sample(rng) for _ in range(_WHITENED_CELLS)])
        vectors = self.encode_graphs(self._language.first_graphs(keys))
        variances, axes = np.linalg.eigh(np.cov(vectors.T))
        matrix = axes / (variances + _VARIANCE_FLOOR * variances.max()) ** 0.5
        return Whitening(vectors.mean(axis=0), matrix.astype(np.float32))

    def save(self, path: Path) -> None:
        """Write a safetensors file that `load_encoder` reads."""
        save_tensors(path, ENCODER, self._weights, self.pretraining)

    def _block(self, name: str, nodes: Singles, visible: Flags) -> Singles:
        """Apply the block of that name, in place, to `nodes` of the shape (graphs, nodes, WIDTH).

        It is the twin of `pretraining.transformer.Block`.
        """
        normalised = self._norm(name + "attention_norm", nodes)
        projected = self._linear(name + "queries_keys_values", normalised)
        mixed = _attend(projected, visible, self.pretraining.heads)
        nodes += self._linear(name + "attended", mixed)
        hidden = self._linear(name + "widen", self._norm(name + "feed_norm", nodes))
        nodes += self._linear(name + "narrow", np.maximum(hidden, 0, out=hidden))
        return nodes

    def _linear(self, name: str, inputs: Singles) -> Singles:
        """Apply the linear layer of that name to the last axis, as one matrix product."""
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[name + ".weight"].T
        outputs += self._weights[name + ".bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _norm(self, name: str, inputs: Singles) -> Singles:
        """Apply the layer norm of that name to the last axis."""
        centred = inputs - inputs @ _AVERAGING
        variances = np.vecdot(centred, centred)[..., None] / WIDTH
        centred *= (variances + _NORM_EPSILON) ** -0.5
        centred *= self._weights[name + ".weight"]
        centred += self._weights[name + ".bias"]
        return centred


def _digest(weights: Tensors, pretraining: Pretraining) -> str:
    """Return the text that identifies an encoder.

    What is hashed is frozen, since stored runs and cached vectors are found by it. Its words only
    look like the names of classes, and must not follow a renaming. A new field joins the text only
    when it differs from the value that gives the earlier behaviour.
    """
    recipe = pretraining.recipe
    description = (
        f"Pretraining(recipe=Recipe(space={recipe.space!r}, preset={recipe.preset!r}, "
        f"steps={recipe.steps!r}, mask={recipe.mask!r}, pairs={recipe.pairs!r}, "
        f"cells={recipe.cells!r}, seed={recipe.seed!r}, readout={recipe.readout!r}), "
        f"heads={pretraining.heads!r}, accuracy={pretraining.accuracy!r}, "
        f"majority={pretraining.majority!r}, guesses={pretraining.guesses!r})"
    )
    contents = [weights[name].tobytes() for name in sorted(weights)]
    return digest_of([*contents, description.encode()])


@kernel
def _attend(projected: Singles, visible: Flags, heads: int) -> Singles:
    """Return each node's softmax-weighted mean of the values of the nodes that it sees.

    `projected[graph, node]` holds the node's query, key and value, each WIDTH long and divided
    among the heads. `visible[graph, node, other]` says whether it sees the other; a node that sees
    none takes the plain mean of all. The result has the shape (graphs, nodes, WIDTH).
    """
    graphs, nodes = visible.shape[:2]
    size = WIDTH // heads
    parts = projected.reshape(graphs, nodes, 3, heads, size)
    mixed = np.zeros((graphs, nodes, heads, size), np.float32)
    scores = np.empty(nodes, np.float32)
    for graph, node, head in np.ndindex(graphs, nodes, heads):
        for other in range(nodes):
            if not visible[graph, node, other]:
                scores[other] = HIDDEN_SCORE
                continue
            score = np.float32(0)
            for at in range(size):
                score += parts[graph, node, _QUERY, head, at] * parts[graph, other, _KEY, head, at]
            scores[other] = score
        highest = scores.max()
        total = np.float32(0)
        for other in range(nodes):
            if highest - scores[other] < _HIDDEN_GAP:
                weight = np.exp((scores[other] - highest) / np.float32(np.sqrt(size)))
                total += weight
                for at in range(size):
                    mixed[graph, node, head, at] += weight * parts[graph, other, _VALUE, head, at]
        for at in range(size):
            mixed[graph, node, head, at] /= total
    return mixed.reshape(graphs, nodes, WIDTH)


def load_encoder(
    space: Space | str, encoder: str | PathLike[str] = "small", readout: str = "default"
) -> Encoder:
    """Return a CATE encoder for the cells of `space`, which is 101 or 301.

    - `encoder` is the name of one that comes with simnas, or a file that pre-training wrote.
    - `readout` makes a cell's vector the "mean" of its nodes' vectors, or the "last" node's. By
      default it is as in the encoder's recipe.
    """
    if readout not in _READOUTS:
        raise unknown("readout", readout, _READOUTS)
    space = get_space(space)
    if space.name not in LANGUAGES:
        raise InputError(f"CATE encodes the spaces 101 and 301, not {space.title}; use subo")
    prefix = f"{space.name}-"
    shipped = {path.stem.removeprefix(prefix): path for path in SHIPPED.glob(f"{prefix}*")}
    path = shipped.get(str(encoder)) or expanded(encoder)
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
    """Return the encoder in a file, whatever its space. `readout` is as in `load_encoder`."""
    changed_at = path.stat().st_mtime_ns if path.exists() else 0
    return _read(path.resolve(), readout, changed_at)


@lru_cache(maxsize=16)
def _read(path: Path, readout: str, changed_at: int) -> Encoder:
    """Read the file. `changed_at` only makes the cache miss once the file is written again."""
    weights, pretraining = load_tensors(path, ENCODER, Pretraining)
    if readout != "default":
        pretraining = replace(pretraining, recipe=replace(pretraining.recipe, readout=readout))
    return Encoder(weights, pretraining)
