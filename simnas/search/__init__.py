"""Searching with a user's own training function.

- `ask_tell`: `Search`, which joins the pieces below to an algorithm.
- `trials`, `events` and `history`: the trials, and the events through which alone they change.
- `journal` and `replay`: storing those events in a file, and resuming from it.
- `objective`: calling a user's function, and reading what it returns.
- `driver`: the loop that spends a budget, which the benchmark runner uses too.
- `optuna_sampler` and `standalone_predictor`: the algorithms and predictors for other programs.
"""
