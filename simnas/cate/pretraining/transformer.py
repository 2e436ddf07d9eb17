"""CATE's Transformer in PyTorch, for pre-training. `Encoder` runs its cell encoder without it.

Encoder files and checkpoints hold the names of the modules' attributes, so those cannot change.
"""

import torch
from torch import Tensor, nn

from simnas.cate.encoder import HIDDEN_SCORE
from simnas.cate.presets import WIDTH, Preset

_SCALE = WIDTH**0.5  # Embeddings are stored this much smaller than they are used.
_PAIR = 2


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
        """Return new vectors for `nodes`, which has the shape (graphs, nodes, WIDTH).

        `visible` is as in `Graphs`. With None, every node attends to all.
        """
        projected = self.queries_keys_values(self.attention_norm(nodes))
        by_head = projected.unflatten(2, (3, self.heads, -1))
        # Each of the three has the shape (graphs, heads, nodes, WIDTH / heads).
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        scores = queries @ keys.mT / keys.shape[-1] ** 0.5
        if visible is not None:
            scores = scores.masked_fill(~visible[:, None], HIDDEN_SCORE)
        mixed = self.dropout(scores.softmax(-1)) @ values
        heads_joined = mixed.transpose(1, 2).flatten(2)
        nodes = nodes + self.dropout(self.attended(heads_joined))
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
        """Turn `tokens` of the shape (graphs, nodes) into vectors: (graphs, nodes, WIDTH).

        `added` is added to the tokens' embeddings, and `visible` is as in `Block`.
        """
        nodes = self.dropout(self.embedding(tokens) * _SCALE + added)
        for block in self.blocks:
            nodes = block(nodes, visible)
        return self.norm(nodes)


class PairModel(nn.Module):
    """The model that guesses the tokens of two graphs.

    The cell encoder reads each graph alone. The cross encoder then reads the nodes of both, and a
    head guesses each node's token. Only the cell encoder is kept after pre-training.
    """

    def __init__(self, vocabulary: int, preset: Preset) -> None:
        super().__init__()
        self.cell = Stack(vocabulary, preset.cell_blocks, preset.cell_feed_forward, preset)
        self.cross = Stack(_PAIR, preset.cross_blocks, preset.cross_feed_forward, preset)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, vocabulary))

    def forward(self, tokens: Tensor, visible: Tensor) -> Tensor:
        """Return logits of the shape (graphs, nodes, vocabulary), for a batch as in `Graphs`.

        Graphs 2i and 2i + 1 are a pair.
        """
        graphs, nodes = tokens.shape
        joined = self.cell(tokens, visible).reshape(graphs // _PAIR, _PAIR * nodes, WIDTH)
        # The cross encoder's tokens only say to which graph of its pair a node belongs.
        segments = torch.arange(_PAIR * nodes, device=tokens.device) // nodes
        return self.head(self.cross(segments, None, joined)).reshape(graphs, nodes, -1)
