"""Pre-training a CATE encoder with PyTorch. Using an encoder needs none of this."""
