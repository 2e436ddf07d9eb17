"""A cell as a PyTorch network: one module for each space."""
