"""Predictors other than the paper's WA and RG, which are in the top-level module `predictors`.

`gaussian_process` is the `gp` predictor, and `posterior` its linear algebra. `metric_model` is
SuBO's model: `kriging` predicts `points` from a `variogram`, which `evidence` fits on one of the
`scales`. `transfer` learns from an earlier search.
`mlp` trains the small networks of BANANAS and DNGO. `ranks` frees values of the
objective's scale. `failures` predicts which cells will fail. `own_model` adapts a user's object
that has `fit` and `predict`.
"""
