"""Predictors other than the paper's WA and RG, which are in the top-level module `predictors`.

`gaussian_process` is the one Gaussian process. It reads cells as `points`, compares them by its
`kernel`, and models their values after a `warping`. `likelihood` fits its hyperparameters under
`priors`, and its `posterior` gives a `forecast`.

`cell_process` predicts the values of cells with it, `transfer` learns from an earlier search, and
`failures` predicts which cells will fail. `mlp` trains the small networks of BANANAS and DNGO, and
`own_model` adapts a user's object that has `fit` and `predict`.
"""
