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
    checked_every: int  # steps
    readout: str
    steps: dict[str, int]  # by space
    masks: dict[str, str]


PRESETS = {
    "full": Preset(
        12, 24, 8, 128, 256, dropout=0.1, batch=1024, checked_every=100, readout="last",
        steps={"101": 7860, "301": 9280},  # ten epochs
        masks={"101": "indirect", "301": "indirect"},
    ),
    # Indirect masks hide the shortcuts of 101: its 423,624 cells would have 10,175 vectors.
    "small": Preset(
        3, 2, 4, 128, 128, dropout=0.0, batch=128, checked_every=500, readout="mean",
        steps={"101": 7000, "301": 3500},
        masks={"101": "direct", "301": "indirect"},
    ),
}  # fmt: skip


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
    readout: str = "mean"
