"""The search algorithms. None ever sees a benchmark, so none can use a score it did not pay for.

- `base` and `result` are the protocol. `catalogue` has a `method_record` for every method, and
  `settings` tunes them.
- `criteria` turns named objectives and limits into a `goal` and results.
- `own_classes` makes a method of a user's class, and `guard` checks the cells that it chooses.
- `optuna_peer` makes a method of any of Optuna's samplers, and `optuna_pruners` adds a pruner.
- `stoppers/` end poor trainings early, for any algorithm.
- `algorithm_check` tries the protocol's rules on any algorithm.
- `baselines`, `subo/`, `bananas`, `unpruned` and `pooled` are algorithms. SuADE and SuALS are the
  top-level modules `suade` and `suals`.
- `cautious` keeps the searches other than SuBO away from cells that are likely to fail.
- `surrogate_assisted`, `solutions` and `ranks` are what SuADE and SuALS share.
- `variation` and `restarts` are what SuADE and differential evolution share.
"""
