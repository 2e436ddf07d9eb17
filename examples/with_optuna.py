"""simnas as an Optuna sampler, on NAS-Bench-201. Needs the extras `optuna` and `nb201`."""

import optuna

from simnas import OptunaSampler, load_benchmark

bench = load_benchmark("201", seed=0)
EDGES = ["0-1", "0-2", "1-2", "0-3", "1-3", "2-3"]


def objective(trial: optuna.Trial) -> float:
    picks = {edge: trial.suggest_categorical(edge, bench.space.operations) for edge in EDGES}
    return bench.query(bench.space.cell(picks)).valid


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=OptunaSampler(seed=0))
study.optimize(objective, n_trials=60)
print(f"Best on {bench.source}: {study.best_value:.2%}", study.best_params)
