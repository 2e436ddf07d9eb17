"""Building a cell's PyTorch network, and training it on a user's images."""
