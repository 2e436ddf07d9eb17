"""The CATE encoder (Yan et al., 2021): a cell as 64 numbers. It runs on NumPy alone.

>>> from spaces import get_space
>>> space = get_space("101")
>>> cell = space.parse("input conv3x3-bn-relu output | 0-1 1-2")
>>> load_encoder(space).encode([cell]).shape
(1, 64)
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.special import softmax

from arrays import Flags, Ints, Singles
from cate_graphs import LANGUAGES, Graphs
from cate_recipes import WIDTH, Recipe
from errors import InputError
from spaces import get_space
from spaces.base import Cell, Space
from tensor_files import Tensors, load_tensors, save_tensors

SHIPPED = Path(__file__).parent / "encoders"
_KIND = "CATE encoder"
_BATCH = 128  # graphs whose nodes fit the processor's cache


@dataclass(frozen=True)
class Pretraining:
    """How an encoder was made, and how well its model guessed held-out masked operations."""

    recipe: Recipe
    heads: int
    accuracy: float
    majority: float
    """The accuracy of always guessing the commonest operation."""
    guesses: int


class Encoder:
    def __init__(self, weights: Tensors, pretraining: Pretraining) -> None:
        self.pretraining, self._weights = pretraining, weights
        self.space = get_space(pretraining.recipe.space)
        self._language = LANGUAGES[self.space.name]
        self._blocks = sum(name.endswith("widen.bias") for name in weights)
        content = b"".join(weights[name].tobytes() for name in sorted(weights))
        self.digest = hashlib.sha256(content + repr(pretraining).encode()).hexdigest()[:16]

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
                # The vector is the last node's, so the last block need not compute the others.
                wanted = slice(-1 if block == self._blocks - 1 else 0, None)
                nodes = self._block(f"blocks.{block}.", nodes, visible[:, None, wanted], wanted)
            vectors[first : first + _BATCH] = self._norm("norm", nodes[:, -1])
        return vectors

    def save(self, path: Path) -> None:
        save_tensors(path, _KIND, self._weights, self.pretraining)

    def _block(self, name: str, nodes: Singles, visible: Flags, wanted: slice) -> Singles:
        """The twin of `cate_model.Block`."""
        projected = self._linear(
            name + "queries_keys_values", self._norm(name + "attention_norm", nodes)
        )
        by_head = projected.reshape(*nodes.shape[:2], 3, self.pretraining.heads, -1)
        queries, keys, values = by_head.transpose(2, 0, 3, 1, 4)
        scores = queries[:, :, wanted] @ keys.mT / keys.shape[-1] ** 0.5
        mixed = softmax(np.where(visible, scores, np.float32(-1e9)), axis=-1) @ values
        mixed = mixed.swapaxes(1, 2).reshape(len(nodes), -1, WIDTH)
        nodes = nodes[:, wanted] + self._linear(name + "attended", mixed)
        hidden = self._linear(name + "widen", self._norm(name + "feed_norm", nodes))
        return nodes + self._linear(name + "narrow", np.maximum(hidden, 0))

    def _linear(self, name: str, inputs: Singles) -> Singles:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[name + ".weight"].T
        outputs += self._weights[name + ".bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _norm(self, name: str, inputs: Singles) -> Singles:
        centred = inputs - inputs.mean(-1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred) / WIDTH + 1e-5)[..., None]
        return centred * self._weights[name + ".weight"] + self._weights[name + ".bias"]


def load_encoder(space: Space | str, encoder: str | PathLike[str] = "small") -> Encoder:
    """One of the encoders that come with simnas, by name, or a file that pre-training wrote."""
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
    loaded = read_encoder(path)
    if loaded.space.name != space.name:
        raise InputError(
            f"{path} encodes {loaded.space.title}, not {space.title}; pre-train one for that space"
        )
    return loaded


def read_encoder(path: Path) -> Encoder:
    return _read(path.resolve(), path.exists() and path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _read(path: Path, changed_at: int) -> Encoder:
    return Encoder(*load_tensors(path, _KIND, Pretraining))
