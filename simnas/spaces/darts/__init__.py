"""The DARTS space, whose genotypes NAS-Bench-301 scores.

`space` has the classes, and `graph` the packed keys on which the kernels work. `features` encodes a
genotype, and `size` counts its network's parameters. `pasted_text` finds a genotype in a user's
text.
"""
