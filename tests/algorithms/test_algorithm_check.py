"""Each rule of `check_algorithm` catches a class that breaks it."""

import random

import numpy as np
import pytest

from simnas import Algorithm, ContractError, InputError, Waiting, check_algorithm


class Sound(Algorithm):
    def choose(self):
        return self.random_cells(1)[0]


class Repeats(Sound):
    def choose(self):
        return self.space.sample(self.rng)


class ProposesItself(Sound):
    def propose(self):
        return self.space.sample(self.rng)


class NeedsTwoCells(Sound):
    def choose(self):
        return self.random_cells(2)[1]


class DrawsGlobally(Sound):
    def choose(self):
        return random.choice(self.random_cells(3))


class SeedsItself(Sound):
    def __init__(self, space, rng):
        super().__init__(space, np.random.default_rng())


class NeedsASuccess(Sound):
    def choose(self):
        if self.values:
            self.best = self.best_cells(1)[0]
        return super().choose()


class PredictsFailures(Sound):
    def predictions(self):
        return self.values


class IgnoresPending(Sound):
    def choose(self):
        return next(cell for cell in self.space.cells() if cell not in self.values)


class AlwaysWaits(Sound):
    def choose(self):
        raise Waiting


class Forgets(Sound):
    def learn(self, cell, result):
        pass


class KnowsOnlyItsOwn(Sound):
    def learn(self, cell, result):
        self.pending.remove(cell)
        self.values[cell] = result.merit


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (Repeats, r"trained already; return only a cell for which self\.is_new"),
        (ProposesItself, "proposed a cell twice"),
        (NeedsTwoCells, r"when cells run out; mend this IndexError.*random_cells\(2\)"),
        (DrawsGlobally, r"global generators alone; draw from self\.rng"),
        (SeedsItself, "same seed"),
        (NeedsASuccess, "after failed trainings"),
        (PredictsFailures, "predictions must be finite"),
        (IgnoresPending, "while cells are pending"),
        (AlwaysWaits, "raise Waiting only while"),
        (Forgets, r"super\(\)\.learn"),
        (KnowsOnlyItsOwn, "cells that it did not choose"),
    ],
)
def test_a_broken_rule_is_named(cls, message):
    with pytest.raises(AssertionError, match=f"{cls.__name__} breaks a rule.*{message}") as caught:
        check_algorithm(cls)
    assert caught.type is ContractError


def test_a_sound_class_passes_and_bad_arguments_are_refused():
    check_algorithm(Sound)
    with pytest.raises(InputError, match="queries"):
        check_algorithm(Sound, queries=0)
    with pytest.raises(InputError, match="unknown setting"):
        check_algorithm(Sound, rate=1)
