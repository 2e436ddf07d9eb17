import pickle

import numpy as np
import optuna
import pytest

from simnas import InputError, OptunaSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def objective(trial):
    return sum((trial.suggest_categorical(name, list(range(6))) - 2.2) ** 2 for name in "abcde")


def combinations(study):
    return {tuple(trial.params.values()) for trial in study.trials}


def test_it_beats_random_sampling_and_never_repeats():
    def best(sampler):
        study = optuna.create_study(sampler=sampler)
        study.optimize(objective, n_trials=80)
        assert isinstance(sampler, optuna.samplers.RandomSampler) or len(combinations(study)) == 80
        return study.best_value

    ours = np.mean([best(OptunaSampler(seed=seed)) for seed in range(5)])
    assert ours < np.mean([best(optuna.samplers.RandomSampler(seed)) for seed in range(5)]) / 2


@pytest.mark.parametrize("algorithm", ["suade-wa", "ls"])
def test_failures_pruning_floats_queued_trials_and_threads(algorithm):
    def rough(trial):
        value = objective(trial) + trial.suggest_float("rate", 0, 0.01)
        if trial.number % 5 == 3:
            raise optuna.TrialPruned if trial.number % 2 else ValueError
        return -value

    study = optuna.create_study(direction="maximize", sampler=OptunaSampler(algorithm))
    study.enqueue_trial(dict.fromkeys("abcde", 2))
    study.optimize(rough, n_trials=60, n_jobs=3, catch=ValueError)
    assert len(study.trials) == 60
    assert [study.best_params[name] for name in "abcde"] == [2] * 5


def test_a_stored_study_goes_on_without_repeats(tmp_path):
    sampler = OptunaSampler()
    for _ in range(2):
        storage = f"sqlite:///{tmp_path}/study.db"
        study = optuna.create_study(
            storage=storage, sampler=sampler, study_name="s", load_if_exists=True
        )
        study.optimize(objective, n_trials=15)
        sampler = pickle.loads(pickle.dumps(sampler))
    assert len(combinations(study)) == 30


def test_an_exhausted_space_stops_the_study():
    study = optuna.create_study(sampler=OptunaSampler(choices={"a": [None, "x"], "b": [1, 2, 3]}))
    study.optimize(
        lambda t: (
            bool(t.suggest_categorical("a", [None, "x"])) + t.suggest_categorical("b", [1, 2, 3])
        ),
        50,
    )
    assert len(study.trials) == len(combinations(study)) == 6


def test_two_objectives_are_refused():
    study = optuna.create_study(directions=["minimize"] * 2, sampler=OptunaSampler())
    with pytest.raises(InputError, match="one objective"):
        study.optimize(lambda trial: (objective(trial), 0), n_trials=1)
