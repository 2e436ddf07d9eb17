"""The stoppers, on curves whose right treatment can be worked out by hand."""

from math import exp, inf, nan

import numpy as np
import optuna
import pytest

from simnas import InputError, Result
from simnas.algorithms.stoppers import STOPPERS, make_stopper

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
    def jumping(before, after):
        return lambda step: before if step < 30 else after

    trusting, warned = make_stopper("auto", 40), make_stopper("auto", 40)
    for stopper, other in [(trusting, jumping(0.3, 0.6)), (warned, jumping(0.6, 0.6))]:
        train(stopper, "best", jumping(0.4, 0.8))
        train(stopper, "other", other)
    assert train(trusting, "late", jumping(0.3, 0.9)) == 3
    assert train(warned, "late", jumping(0.3, 0.9)) is None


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
    assert train(stopper, "flat", lambda step: 0.1, range(7, 99, 7)) == 14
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
