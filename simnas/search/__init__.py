"""Searching with a user's own training function.

- `ask_tell`: `Search`, as users call it. It rests on `trial_steps`, which makes each trial's
  events, and on `core`, which joins the pieces below to an algorithm.
- `one_run`: what one call of `Search.run` does. `parallel_run` does it with `workers`.
- `progress`: a run's bar.
- `trials`, `events` and `history`: the trials, and the events through which alone they change.
- `journal` and `replay`: storing those events in a file, and resuming from it.
- `opening`: matching a search's objectives and limits with its journal's.
- `direction`: finding the direction if the user gave none.
- `experiment`: refusing other steps or an edited objective, once a journal has a result.
- `journal_reader`: looking at such a file, even during its search.
- `sharing`, `shared_journal`, `presence` and `lock_check`: several processes on one journal.
- `changed_space`: keeping a journal's results when the space has changed.
- `objective` and `metrics`: calling a user's function, and reading what it returns.
- `judging`: adding the known metrics, and checking that a result has all that count.
- `hints` and `projection`: making hints of earlier work, whose space may have differed.
- `stopping`: keeping the stopper informed, which ends hopeless trainings early.
- `rivals`: the trials with which the stopper may compare one, if several metrics count.
- `failure_row` and `deaths`: noticing a broken objective, and a cell that kills its process.
- `viewing`, `snapshot`, `frame`, `factors`, `regressors` and `importance`: their table, and what
  matters.
- `driver`: the loop that spends a budget, which the benchmark runner uses too.
- `optuna_sampler` and `standalone_predictor`: the algorithms and predictors for other programs.
"""
