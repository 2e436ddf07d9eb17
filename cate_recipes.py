"""How a CATE encoder is pre-trained: the size of its model, its schedule and its data."""

from dataclasses import dataclass

WIDTH = 64


@dataclass(frozen=True)
class Preset:
    cell_blocks: int
    cross_blocks: int
    heads: int
    cell_feed_forward: int
    cross_feed_forward: int
    dropout: float
    batch: int
    steps: dict[str, int]
    """By space."""
    checked_every: int


PRESETS = {
    # Ten epochs.
    "full": Preset(12, 24, 8, 128, 256, 0.1, 1024, {"101": 7860, "301": 9280}, 100),
    "small": Preset(3, 2, 4, 128, 128, 0.0, 128, {"101": 7000, "301": 3500}, 500),
}


@dataclass(frozen=True)
class Recipe:
    """The same recipe gives the same encoder."""

    space: str
    preset: str
    steps: int
    mask: str = "indirect"
    pairs: str = "similar"
    cells: str = "all"
    seed: int = 0
