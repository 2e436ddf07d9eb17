"""CATE: the encoder, its inputs and its pre-training."""

from simnas.cate.encoder import Encoder, load_encoder, read_encoder

__all__ = ["Encoder", "load_encoder", "read_encoder"]
