"""A sampler that release 0.1.0 pickled names this module as its home."""

from simnas.search.optuna_sampler import OptunaSampler as OptunaSampler
