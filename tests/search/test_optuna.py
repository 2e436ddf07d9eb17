import pickle

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from simnas import InputError, OptunaSampler
from simnas.search.optuna_sampler import translation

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


def study_of(objective, trials, direction="minimize", catch=(), **options):
    study = optuna.create_study(direction=direction, sampler=OptunaSampler(**options))
    study.optimize(objective, n_trials=trials, catch=catch)
    return study


def follower_of(study):
    return study.sampler._caught_up(study)


def taught(study):
    """Return the merit that the algorithm holds for each cell, by the cell's positions."""
    algorithm = follower_of(study)._taught_algorithm(0)
    assert not algorithm.pending
    return {tuple(cell.values()): merit for cell, merit in algorithm.values.items()}


def bowl(trial):
    rate = trial.suggest_float("rate", 1e-5, 1, log=True)
    layers = trial.suggest_int("layers", 1, 40)
    return (np.log10(rate) + 2) ** 2 + ((layers - 29) / 8) ** 2


def branches(trial):
    value = (trial.suggest_float("x", 0, 1, step=0.01) - 0.3) ** 2
    if trial.suggest_categorical("optimiser", ["adam", "sgd", "rms"]) != "sgd":
        return value + 0.3
    return value + (trial.suggest_float("momentum", 0, 1) - 0.8) ** 2


def dependent(trial):
    top = trial.suggest_float("top", 1, 10)
    return (top / 10 - 0.6) ** 2 + (trial.suggest_float("part", top, 2 * top) / top - 1.3) ** 2


@pytest.mark.parametrize("function", [bowl, branches, dependent])
def test_numbers_conditions_and_dependent_ranges_are_searched(function):
    ours, random = [], []
    for seed in range(3):
        ours.append(study_of(function, 50, seed=seed).best_value)
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        study.optimize(function, n_trials=50)
        random.append(study.best_value)
    assert np.mean(ours) < np.mean(random) / 2


def nested(trial):
    """Have 1 + 2 * (2 + 4 + 8) = 29 different trials."""
    if trial.suggest_categorical("model", ["linear", "net"]) == "linear":
        return 0
    wide = [
        trial.suggest_categorical(f"wide{layer}", [False, True])
        for layer in range(trial.suggest_int("layers", 1, 3))
    ]
    return sum(wide) + trial.suggest_float("dropout", 0.1, 0.3, step=0.2)


@pytest.mark.parametrize("algorithm", ["subo", "re", "ls", "rs"])
@pytest.mark.parametrize("seed", range(3))
def test_a_conditional_study_stops_just_when_it_has_tried_everything(algorithm, seed, caplog):
    study = study_of(nested, 100, algorithm=algorithm, seed=seed)
    assert len(study.trials) == len(combinations(study)) == 29
    assert "All 29 combinations" in caplog.text
    assert follower_of(study).outline.conditions["wide2"] == {"layers": [3]}


@pytest.mark.parametrize("seed", range(4))
def test_a_float_in_one_branch_keeps_the_study_going(seed):
    def function(trial):
        if trial.suggest_categorical("optimiser", ["adam", "sgd"]) == "adam":
            return 0
        return trial.suggest_float("momentum", 0, 1)

    assert len(combinations(study_of(function, 15, seed=seed))) == 15


def test_a_condition_on_two_parameters_is_learnt():
    def function(trial):
        a, b = (trial.suggest_categorical(name, ["p", "q", "r"]) for name in "ab")
        return trial.suggest_int("c", 1, 3) if a != "p" and b == "r" else 0

    study = study_of(function, 50)
    assert len(combinations(study)) == 7 + 2 * 3
    assert follower_of(study).outline.conditions["c"] == {"a": [1, 2], "b": [2]}


def test_a_rule_that_is_not_found_neither_stops_the_study_nor_wastes_it():
    def function(trial):
        a, b = (trial.suggest_int(name, 0, 3) for name in "ab")
        return trial.suggest_float("c", 0, 1) + 1 if a == b else (a + b) / 10

    study = study_of(function, 40)
    assert len(study.trials) == 40
    assert len(combinations(study)) >= 35


def test_a_dependent_whole_range_is_covered_with_few_repeats():
    def function(trial):
        top = trial.suggest_int("top", 0, 9)
        return abs(top - 7) + abs(trial.suggest_int("part", 0, top) - 4)

    study = study_of(function, 35)
    assert len(combinations(study)) >= 33
    assert study.best_params == {"top": 7, "part": 4}


@pytest.mark.parametrize("low, high", [(0, 5), (0, 20), (20, 30)])
def test_an_edited_range_is_searched_with_the_trials_that_lie_in_it(low, high):
    study = study_of(lambda trial: abs(trial.suggest_float("x", 0, 10) - 4), 12)
    study.optimize(lambda trial: abs(trial.suggest_float("x", low, high) - 4), n_trials=8)
    inside = [trial.params["x"] for trial in study.trials if low <= trial.params["x"] <= high]
    assert len(inside) >= 8
    assert taught(study) == {(x,): -abs(x - 4) for x in inside}


def test_any_name_and_any_size_of_range_will_do():
    def function(trial):
        seed = trial.suggest_int("random seed = 'x'", 0, 2**63 - 1)
        return trial.suggest_int("", 1, 10**15, log=True) + seed % 7

    assert len(combinations(study_of(function, 15))) == 15


def test_a_parameter_that_is_added_later_is_searched():
    study = study_of(objective, 10)
    study.optimize(lambda trial: objective(trial) + trial.suggest_float("x", 0, 1), n_trials=5)
    assert list(follower_of(study).outline.axes) == [*"abcde", "x"]
    assert len(taught(study)) == 15


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_options_may_be_any_objects():
    options = [None, float("nan"), True, 1, "1", 2.5, (1, 2), [3], {"a": 1}]

    def function(trial):
        return len(repr(trial.suggest_categorical("any", options)))

    tried = [repr(trial.params["any"]) for trial in study_of(function, 30).trials]
    assert len(tried) == len(set(tried)) == 8  # Optuna takes True and 1 for one option.


@pytest.mark.parametrize("algorithm", ["subo", "ls"])
def test_enqueued_and_partly_fixed_trials_are_learnt_as_they_ran(algorithm):
    study = study_of(objective, 12, algorithm=algorithm)
    study.enqueue_trial(dict.fromkeys("abcde", 5))
    for _ in range(4):
        study.enqueue_trial({"a": 0, "b": 1, "c": 5})
    study.optimize(objective, n_trials=8)
    assert len(combinations(study)) == 20
    assert taught(study) == {tuple(each.params.values()): -each.value for each in study.trials}


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_parameter_that_another_sampler_fixes_is_left_out():
    sampler = OptunaSampler()
    study = optuna.create_study(sampler=optuna.samplers.PartialFixedSampler({"a": 4}, sampler))
    study.optimize(objective, n_trials=25)
    assert {trial.params["a"] for trial in study.trials} == {4}
    assert len(combinations(study)) == 25
    assert list(sampler._follower.outline.axes) == list("bcde")


def test_a_retry_replaces_a_failure_and_repeats_are_averaged():
    study = study_of(objective, 3)
    cell = (5, 5, 5, 5, 5)
    for value, merit in [(None, -np.inf), (2.0, -2.0), (4.0, -3.0), (None, -3.0)]:
        study.enqueue_trial(dict(zip("abcde", cell, strict=True)))
        trial = study.ask()
        objective(trial)
        study.tell(trial, value, state=None if value else TrialState.FAIL)
        assert taught(study)[cell] == merit


@pytest.mark.parametrize("error", [ValueError, optuna.TrialPruned])
def test_a_trial_that_is_cut_short_is_a_failure_and_makes_no_condition(error):
    def function(trial):
        if trial.suggest_categorical("a", [0, 1, 2]) == 1:
            raise error
        return trial.suggest_float("x", 0, 1)

    study = study_of(function, 20, catch=ValueError)
    assert follower_of(study).outline.conditions == {"a": {}, "x": {}}
    merits = taught(study)
    assert {a for (a, _), merit in merits.items() if merit == -np.inf} == {1}
    assert {a for (a, _), merit in merits.items() if merit > -np.inf} == {0, 2}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pruned_trial_counts_as_what_it_would_probably_have_ended_with(sign):
    direction = "minimize" if sign == 1 else "maximize"
    study = optuna.create_study(sampler=OptunaSampler(), direction=direction)
    # Every loss falls by 4 after the first step, so a loss of 7 there would have ended at 3.
    for a, losses in enumerate([[5, 1], [9, 5], [7], [6, np.nan]]):
        study.enqueue_trial({"a": a})
        trial = study.ask()
        trial.suggest_categorical("a", range(9))
        for step, loss in enumerate(losses):
            trial.report(sign * loss, step)
        if a < 2:
            study.tell(trial, sign * losses[-1])
        else:
            study.tell(trial, state=TrialState.PRUNED)
    assert taught(study) == {(0,): -1, (1,): -5, (2,): -3, (3,): -np.inf}


def workers_of(count, algorithm="subo"):
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage, study_name="s")
    return [
        optuna.load_study(study_name="s", storage=storage, sampler=OptunaSampler(algorithm))
        for _ in range(count)
    ]


@pytest.mark.parametrize("algorithm", ["subo", "re", "ls"])
def test_workers_avoid_trials_that_have_asked_for_only_one_parameter(algorithm):
    workers = workers_of(4, algorithm)
    for _ in range(10):
        trials = [worker.ask() for worker in workers]
        for trial in trials:
            trial.suggest_categorical("a", list(range(6)))
        for worker, trial in zip(workers, trials, strict=True):
            worker.tell(trial, objective(trial))
    assert len(combinations(workers[0])) == 40


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_worker_gives_way_to_one_that_chose_its_cell_at_the_same_moment(has_ended, monkeypatch):
    ours, theirs = workers_of(2)
    ours.optimize(objective, n_trials=12)
    store_plan = translation.store_plan

    def store_after_a_rival(plan, trial, study):
        monkeypatch.undo()
        theirs.enqueue_trial(plan)
        rival = theirs.ask()
        value = objective(rival)
        if has_ended:
            theirs.tell(rival, value)
        store_plan(plan, trial, study)

    monkeypatch.setattr(translation, "store_plan", store_after_a_rival)
    ours.optimize(objective, n_trials=1)
    assert len(combinations(ours)) == 14


def test_threads_do_not_repeat_each_other():
    study = study_of(objective, 1)
    study.optimize(objective, n_trials=59, n_jobs=4)
    assert len(combinations(study)) == 60


def test_a_seed_gives_one_run_and_none_or_reseeding_a_fresh_one():
    def rates(seed, reseed=False):
        study = study_of(bowl, 2, seed=seed)
        if reseed:
            study.sampler.reseed_rng()
        study.optimize(bowl, n_trials=2)
        return [trial.params["rate"] for trial in study.trials]

    assert rates(1) == rates(1) != rates(2)
    assert rates(None) != rates(None)
    assert rates(1, reseed=True) != rates(1)


def test_a_study_that_is_resumed_with_the_same_seed_draws_new_floats():
    study = study_of(bowl, 3)
    for _ in range(3):
        study.sampler = OptunaSampler()
        study.optimize(bowl, n_trials=3)
    assert len(combinations(study)) == 12


def test_one_sampler_serves_studies_of_one_name_in_turn():
    sampler = OptunaSampler()
    for function in (objective, bowl, objective):
        study = optuna.create_study(study_name="s", sampler=sampler)
        study.optimize(function, n_trials=14)
        assert combinations(study) == combinations(study_of(function, 14))


def test_hyperband_hides_no_trial():
    def function(trial):
        value = trial.suggest_int("a", 0, 4) + trial.suggest_int("b", 0, 4)
        trial.report(value, 0)
        trial.should_prune()
        return value

    pruner = optuna.pruners.HyperbandPruner(max_resource=27)
    study = optuna.create_study(sampler=OptunaSampler(), pruner=pruner)
    study.optimize(function, n_trials=40)
    assert len(study.trials) == len(combinations(study)) == 25


def test_with_choices_other_parameters_are_random_and_keep_the_study_going():
    def function(trial):
        return trial.suggest_categorical("a", [1, 2, 3]) + trial.suggest_float("x", 0, 1)

    study = study_of(function, 10, choices={"a": [1, 2, 3]})
    assert {trial.params["a"] for trial in study.trials[:3]} == {1, 2, 3}
    assert len(combinations(study)) == 10
    assert list(follower_of(study).outline.axes) == ["a"]


def test_a_settled_study_keeps_one_algorithm():
    study = study_of(branches, 25)
    algorithm = study.sampler._follower.algorithm
    study.optimize(branches, n_trials=15)
    assert algorithm is not None
    assert study.sampler._follower.algorithm is algorithm


def test_settings_reach_the_algorithm():
    study = study_of(objective, 3, settings={"initial": 7}, exploration=0.25)
    settings = study.sampler._follower.algorithm.settings
    assert (settings.initial, settings.exploration) == (7, 0.25)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"algorithm": "sobu"}, "sobu"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"choices": {"a": []}}, "one option or more"),
        ({"explore": 1}, "explore"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, cause):
    with pytest.raises(InputError, match=cause):
        OptunaSampler(**options)


def test_a_sampler_that_release_0_1_0_pickled_goes_on():
    sampler = pickle.loads(b"csimnas.optuna_sampler\nOptunaSampler\n)\x81.")
    sampler.__setstate__(
        {
            "_algorithm": "re",
            "_seed": 3,
            "_options": {"population": 5},
            "_given": {"a": optuna.distributions.CategoricalDistribution(range(6))},
            "_random": optuna.samplers.RandomSampler(3),
            "_subject": ("", {}),
            "_seen": set(),
        }
    )
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials=8)
    twin = study_of(objective, 8, algorithm="re", seed=3, population=5, choices={"a": range(6)})
    assert combinations(study) == combinations(twin)


@pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)
def test_optunas_retry_of_a_trial_that_died_halfway_is_learnt():
    study = study_of(objective, 12)
    died = study.ask()
    first = died.suggest_categorical("a", list(range(6)))
    optuna.storages.RetryFailedTrialCallback()(study, study.tell(died, state=TrialState.FAIL))
    study.optimize(objective, n_trials=1)
    retry = study.trials[-1]
    assert retry.params["a"] == first
    assert taught(study)[tuple(retry.params.values())] == -retry.value
