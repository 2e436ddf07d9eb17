"""The space of NAS-Bench-101: graphs with an operation on each node."""
