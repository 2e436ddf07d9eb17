"""The stoppers, on curves whose right treatment can be worked out by hand."""

from math import cos, exp, inf, nan, pi

import numpy as np
import optuna
import pytest

from simnas import InputError, ParameterSpace, Result
from simnas.algorithms.stoppers import STOPPERS, make_stopper
from simnas.algorithms.stoppers.lengths import Lengths

STEPS = range(1, 41)


def train(stopper, name, merit_at, steps=STEPS):
    """Return the step at which the training was stopped, or None."""
    for step in steps:
        if stopper.report(name, step, merit_at(step)):
            stopper.finish(name, Result.of(stopper.estimate(name), step=step))
            return step
    stopper.finish(name, Result.of(merit_at(steps[-1])))
    return None


def rising(to, time):
    return lambda step: to * (1 - exp(-step / time))


def after_three(name, steps=40):
    stopper = make_stopper(name, steps)
    for to in (0.6, 0.7, 0.8):
        assert train(stopper, to, rising(to, 3)) is None
    return stopper


@pytest.mark.parametrize("steps", [40, None])
@pytest.mark.parametrize("name", STOPPERS)
def test_a_flat_curve_is_stopped_and_a_leading_one_is_not(name, steps):
    stopper = after_three(name, steps)
    assert train(stopper, "flat", lambda step: 0.1) <= 3
    assert train(stopper, "best", rising(0.9, 3)) is None


@pytest.mark.parametrize("merit", [nan, inf, -inf])
@pytest.mark.parametrize("name", STOPPERS)
def test_a_training_that_diverges_is_stopped_as_a_failure(name, merit):
    stopper = after_three(name)
    assert not stopper.report("wild", 1, 0.9)
    assert stopper.report("wild", 2, merit)
    assert stopper.estimate("wild") == -inf


@pytest.mark.parametrize("name", STOPPERS)
def test_a_training_at_its_last_step_is_complete(name):
    assert train(after_three(name), "flat", lambda step: 0.1, steps=[40]) is None


def test_only_auto_waits_for_a_slow_starter_that_climbs():
    slow = rising(0.95, 9)
    assert train(after_three("auto"), "slow", slow) is None
    assert train(after_three("halving"), "slow", slow) == 1
    assert train(after_three("median"), "slow", slow) == 1


def test_auto_grows_patient_once_early_merits_have_misled():
    def dropping(before, after):
        return lambda step: before - 0.3 / step if step < 30 else after

    trusting, warned = make_stopper("auto", 40), make_stopper("auto", 40)
    for before, trusted, misled in [(0.4, 0.42, 0.8), (0.5, 0.52, 0.7), (0.6, 0.62, 0.62)]:
        assert train(trusting, before, dropping(before, trusted)) is None
        assert train(warned, before, dropping(before, misled)) is None
    assert train(trusting, "late", dropping(0.35, 0.9)) < 10
    assert train(warned, "late", dropping(0.35, 0.9)) is None


def test_auto_stops_from_the_second_training_on():
    stopper = make_stopper("auto", 40)
    assert train(stopper, "first", rising(0.8, 3)) is None
    assert train(stopper, "flat", lambda step: 0.1) == 3


def test_auto_lets_some_trailing_trainings_run_on():
    def completed(audited_share):
        stopper, rng = after_three("auto"), np.random.default_rng(0)
        stopper.audited_share = audited_share
        ends = rng.uniform(0.7, 0.79, 200)
        stops = [train(stopper, at, rising(to, 3)) for at, to in enumerate(ends, 1)]
        return stops.count(None), sum(step or 40 for step in stops)

    (audited, spent), (unaudited, _) = completed(0.1), completed(0)
    assert unaudited < audited <= unaudited + 0.2 * spent / 40


def test_an_estimate_grows_surer_the_more_was_seen():
    deviations = []
    for first_report in (3, 24):
        stopper = after_three("auto")
        for step in range(1, first_report):
            stopper.note("poor", step, rising(0.3, 3)(step))
        assert stopper.report("poor", first_report, rising(0.3, 3)(first_report))
        assert abs(stopper.estimate("poor") - 0.3) < 2 * stopper.deviation("poor")
        deviations.append(stopper.deviation("poor"))
    assert deviations[1] < deviations[0] / 2


@pytest.mark.filterwarnings("error")
def test_auto_takes_huge_merits_and_a_curve_of_one_point():
    stopper = make_stopper("auto", 400)
    train(stopper, "brief", lambda step: -1e308, [1])
    train(stopper, "sound", rising(1, 30), range(1, 401))
    assert train(stopper, "wild", lambda step: -1e308 + step % 2 * 1e307, range(1, 401))


def test_auto_compares_searched_lengths_at_the_same_share():
    def annealed(length, to):
        return lambda step: to - cos(pi / 2 * step / length)

    space = ParameterSpace({"epochs": [10, 80], "other": range(9)})
    stopper = make_stopper("auto", 80)
    for other in range(4):
        cell = space.cell({"epochs": 10, "other": other})
        train(stopper, cell, annealed(10, 0.5 + other / 50), range(1, 11))
    good, poor = (space.cell({"epochs": 80, "other": other}) for other in (0, 1))
    assert train(stopper, good, annealed(80, 0.6), range(1, 81)) is None
    assert train(stopper, poor, annealed(80, -2), range(1, 81))


def test_a_length_is_found_only_with_evidence():
    lengths = Lengths()
    lengths.learn({"depth": 20, "passes": 2}, 20)
    assert lengths.of({"depth": 3, "passes": 5}) is None
    lengths.learn({"depth": 7, "passes": 4}, 40)
    assert lengths.of({"depth": 3, "passes": 5}) == 50
    lengths.learn({"depth": 7, "passes": 5}, 13)
    assert lengths.of({"depth": 3, "passes": 5}) is None


def test_median_decides_as_its_definition_says():
    curves = np.random.default_rng(2).normal(size=(60, 41)).cumsum(axis=1)
    stopper, complete = make_stopper("median", 40), []
    for at, curve in enumerate(curves):
        trailing = (
            step
            for step in STEPS[:-1]
            if len(complete) >= 3 and curve[1 : step + 1].max() < np.median(complete, axis=0)[step]
        )
        expected = next(trailing, None)
        assert train(stopper, at, curve.__getitem__) == expected
        complete += [] if expected else [curve]


def test_auto_decides_alike_in_any_unit():
    curves = np.random.default_rng(0).normal(0.1, 1, (30, 41)).cumsum(axis=1)

    def decisions(merits):
        stopper = make_stopper("auto", 40)
        return [train(stopper, at, curve.__getitem__) for at, curve in enumerate(merits)]

    assert any(decisions(curves))
    assert decisions(curves) == decisions(1e-6 * curves - 5)


def test_auto_compares_curves_of_other_lengths_and_spacings():
    stopper = make_stopper("auto", None)
    train(stopper, "short", rising(0.7, 3), range(0, 12))
    train(stopper, "sparse", rising(0.8, 3), range(10, 41, 10))
    assert train(stopper, "flat", lambda step: 0.1, range(7, 99, 7)) <= 14
    assert train(stopper, "long", rising(0.9, 3), range(7, 99, 7)) is None


def test_an_estimate_adds_the_usual_gain_but_never_beats_the_best():
    stopper = make_stopper("auto", 40)
    for start in (1, 2, 3):
        train(stopper, start, lambda step, start=start: start + step)
    stopper.note("behind", 5, 4.5)
    stopper.note("ahead", 5, 99)
    assert (stopper.estimate("behind"), stopper.estimate("ahead")) == (4.5 + 35, 43)


def test_halving_decides_as_optunas_pruner_does():
    curves = np.random.default_rng(1).normal(size=(40, 41)).cumsum(axis=1)
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3)
    study = optuna.create_study(direction="maximize", pruner=pruner)
    stopper = make_stopper("halving", 40)
    for at, curve in enumerate(curves):
        trial = study.ask()
        pruned_at = None
        for step in STEPS:
            trial.report(curve[step], step)
            if trial.should_prune():
                pruned_at = step
                break
        study.tell(trial, curve[-1])
        assert train(stopper, at, curve.__getitem__) == pruned_at


def test_an_unknown_stopper_is_refused():
    with pytest.raises(InputError, match="auto, median, halving"):
        make_stopper("hyperband", 10)
