"""The space of NAS-Bench-101: graphs with an operation on each node.

`space` has the classes, and `graph` the packed keys on which the kernels work. `features` encodes a
cell, `size` counts its network's parameters, and `official_hash` names it as the benchmark does.
"""
