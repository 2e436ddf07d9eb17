"""The searches that choose from a fixed pool of encoded cells, such as CATE-DNGO-LS.

`vectors` encodes cells and `pool` keeps them. `dngo` searches a pool with one of the `regressors`,
and `moves` lets the plain baselines search one.
"""
