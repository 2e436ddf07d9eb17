"""Predictors other than the paper's WA and RG: the Gaussian process and small networks."""
