"""How a CATE encoder is pre-trained: the size of its model, its schedule and its data."""

from dataclasses import dataclass

WIDTH = 64  # Each node, and so each graph, is a vector of this length.
# Indirect masks hide the shortcuts of 101: its 423,624 cells would have 10,175 vectors.
_MASKS = {"101": "direct", "301": "indirect"}


@dataclass(frozen=True)
class Preset:
    """The size of the model that is pre-trained, and the defaults of its recipes."""

    cell_blocks: int
    """The Transformer blocks of the cell encoder, which reads one cell and is what is kept."""
    cross_blocks: int
    """The blocks of the cross encoder, which reads a pair and serves only in pre-training."""
    heads: int
    """The attention heads of every block."""
    cell_feed_forward: int
    cross_feed_forward: int
    """These two are the widths of the hidden layer in each encoder's blocks."""
    dropout: float
    batch: int
    """The pairs of cells in one step."""
    checked_every: int
    """The steps between measurements of the held-out loss, each of which stores a checkpoint."""
    readout: str
    steps: dict[str, int]
    masks: dict[str, str]
    """These three are defaults of a `Recipe`. The last two are by the name of the space."""


PRESETS = {
    "full": Preset(
        cell_blocks=12,
        cross_blocks=24,
        heads=8,
        cell_feed_forward=128,
        cross_feed_forward=256,
        dropout=0.1,
        batch=1024,
        checked_every=100,
        readout="last",
        steps={"101": 7860, "301": 9280},  # These make ten epochs.
        masks=_MASKS,
    ),
    "small": Preset(
        cell_blocks=3,
        cross_blocks=2,
        heads=4,
        cell_feed_forward=128,
        cross_feed_forward=128,
        dropout=0.0,
        batch=128,
        checked_every=500,
        readout="mean",
        steps={"101": 7000, "301": 3500},
        masks=_MASKS,
    ),
}


@dataclass(frozen=True)
class Recipe:
    """All the choices of one pre-training. The same recipe gives the same encoder."""

    space: str
    """It is "101", or "301" for DARTS."""
    preset: str
    """The name in `PRESETS` of the model's size and schedule."""
    steps: int
    """How many batches are trained on. With 0 the encoder keeps its random weights."""
    mask: str = "indirect"
    """A node attends to those that it feeds ("direct"), or to all that it reaches ("indirect")."""
    pairs: str = "similar"
    """A cell's partner is of "similar" size, or "random"."""
    cells: str = "all"
    """It is "all", or the name of the subset of 101 that is trained on."""
    seed: int = 0
    readout: str = "mean"
    """A cell's vector is the "mean" of its nodes' vectors, or the "last" node's."""
