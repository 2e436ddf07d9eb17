"""CATE's Transformer in PyTorch, for pre-training. `cate.py` runs its cell encoder without it."""

import torch
from torch import Tensor, nn

from simnas.cate.presets import WIDTH, Preset

_SCALE = WIDTH**0.5


class Block(nn.Module):
    """Attention and a feed-forward layer, each normalised first and added to its input."""

    def __init__(self, heads: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm, self.feed_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.queries_keys_values = nn.Linear(WIDTH, 3 * WIDTH)
        self.attended = nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, feed_forward), nn.Linear(feed_forward, WIDTH)
        self.dropout = nn.Dropout(dropout)

    def forward(self, nodes: Tensor, visible: Tensor | None) -> Tensor:
        projected = self.queries_keys_values(self.attention_norm(nodes))
        queries, keys, values = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        scores = queries @ keys.mT / keys.shape[-1] ** 0.5
        if visible is not None:
            # Not the poster's −∞: a node that may see none then attends to all evenly, which is
            # how the output node sums up the cell.
            scores = scores.masked_fill(~visible[:, None], -1e9)
        mixed = self.dropout(scores.softmax(-1)) @ values
        nodes = nodes + self.dropout(self.attended(mixed.transpose(1, 2).flatten(2)))
        hidden = self.dropout(self.widen(self.feed_norm(nodes)).relu())
        return nodes + self.dropout(self.narrow(hidden))


class Stack(nn.Module):
    """An embedding and blocks. There are no positions: the mask is all it knows of the edges."""

    def __init__(self, vocabulary: int, blocks: int, feed_forward: int, preset: Preset) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, WIDTH)
        nn.init.normal_(self.embedding.weight, std=1 / _SCALE)
        self.dropout = nn.Dropout(preset.dropout)
        self.blocks = nn.ModuleList(
            Block(preset.heads, feed_forward, preset.dropout) for _ in range(blocks)
        )
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, tokens: Tensor, visible: Tensor | None, added: Tensor | int = 0) -> Tensor:
        nodes = self.dropout(self.embedding(tokens) * _SCALE + added)
        for block in self.blocks:
            nodes = block(nodes, visible)
        return self.norm(nodes)


class PairModel(nn.Module):
    def __init__(self, vocabulary: int, preset: Preset) -> None:
        super().__init__()
        self.cell = Stack(vocabulary, preset.cell_blocks, preset.cell_feed_forward, preset)
        self.cross = Stack(2, preset.cross_blocks, preset.cross_feed_forward, preset)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, vocabulary))

    def forward(self, tokens: Tensor, visible: Tensor) -> Tensor:
        """Logits for every node. Graphs 2i and 2i + 1 are a pair."""
        graphs, nodes = tokens.shape
        joined = self.cell(tokens, visible).reshape(graphs // 2, 2 * nodes, WIDTH)
        segments = torch.arange(2 * nodes, device=tokens.device) // nodes
        return self.head(self.cross(segments, None, joined)).reshape(graphs, nodes, -1)
