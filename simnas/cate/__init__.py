"""CATE (Yan et al., 2021): a Transformer that turns a cell into 64 numbers.

`tokens` turns cells into graphs, and `encoder` turns those into vectors with NumPy alone. `index`
gives their distances to the similarity network. `pretraining` makes an encoder from a recipe of
`presets` and the cells of `cell_sets`. The encoders that come with simnas lie in `shipped/`.
"""
