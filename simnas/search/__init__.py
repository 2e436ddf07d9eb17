"""Searching with a user's own training function. docs/architecture.md has the picture.

`ask_tell` has `Search`, as users call it. Its `dispatcher` turns each step of a trial into an
event, and the `loop` keeps an executor busy. Each of these folders imports only from later ones:

- `transfer`: hints from earlier work.
- `views`: the trials as a table, their importances, and a journal that is only read.
- `executors`, `scheduling` and `storage`: where trials run, which ones, and how they are kept.
- `state`: the trials, and the events through which alone they change.
- `results`: reading what a training gives.

`optuna_sampler` and `standalone_predictor` offer the algorithms and models to other programs.
"""
