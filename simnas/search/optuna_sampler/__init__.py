"""Our algorithms as a sampler of Optuna's.

An Optuna study declares no space, so one is learnt from its trials.

- `sampler`: `OptunaSampler`, which keeps Optuna's contract.
- `follower`: an algorithm that is kept up to date with one study, and plans its next trial.
- `translation`: the cell and the result that one of Optuna's trials stands for.
- `outline` and `conditions`: the space that the trials so far have shown.
- `axes`: one of Optuna's parameters as one of ours.
"""

from simnas.search.optuna_sampler.sampler import OptunaSampler

__all__ = ["OptunaSampler"]
