"""BANANAS (White et al., 2021): an ensemble of small networks on the path encoding."""

from itertools import islice
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.settings import BananasSettings
from simnas.spaces.base import NO_FEATURE, Cell, Space
from simnas.support.arrays import Singles
from simnas.surrogates.gaussian_process import normal_scores
from simnas.surrogates.mlp import Design, Mlp

_NETWORK = Design((20,) * 10, tanh=False, absolute_error=True, epochs=150, batch=32, rate=0.01)
_MOST_TRAINING_CELLS = 500


class Bananas(Stepwise):
    def __init__(self, space: Space, rng: np.random.Generator, settings: BananasSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        yield self.starting_cells(self.settings.initial)
        while True:
            self.unused = []  # every round reads all known values
            best_first = self.best_cells(_MOST_TRAINING_CELLS)
            if candidates := self.mutations(best_first):
                yield self.most_promising(best_first, candidates)
            else:
                yield self.random_cells(self.settings.batch)

    def mutations(self, best_first: list[Cell]) -> list[Cell]:
        """Untried neighbours of the best cells."""
        candidates: dict[Cell, None] = {}
        for parent in best_first:
            moves = filter(self.is_new, self.space.shuffled_neighbours(parent, self.rng))
            candidates.update(
                dict.fromkeys(islice(moves, self.settings.candidates - len(candidates)))
            )
            if len(candidates) == self.settings.candidates:
                break
        return list(candidates)

    def most_promising(self, trained: list[Cell], candidates: list[Cell]) -> list[Cell]:
        """By independent Thompson sampling from the ensemble's mean and spread."""
        inputs, others = self.encoded(trained, candidates)
        merits = normal_scores(np.array([self.values[cell] for cell in trained]))
        networks = (Mlp(_NETWORK, inputs, merits, self.rng) for _ in range(self.settings.networks))
        guesses = np.array([network.predict(others) for network in networks])
        draws = self.rng.normal(guesses.mean(axis=0), guesses.std(axis=0))
        return [candidates[at] for at in np.argsort(-draws, kind="stable")[: self.settings.batch]]

    def encoded(self, trained: list[Cell], candidates: list[Cell]) -> list[Singles]:
        """Truncated to the paths that two trained cells have. Without paths, all features count."""
        table = self.space.feature_table(trained + candidates)
        rows, columns = np.nonzero(table != NO_FEATURE)
        features, places = np.unique(table[rows, columns], return_inverse=True)
        bits = np.zeros((len(table), len(features)), np.float32)
        bits[rows, places] = 1
        kept = bits[: len(trained)].sum(axis=0) >= 2
        if paths := self.space.path_features:
            kept &= (paths.start <= features) & (features < paths.stop)
        return np.split(bits[:, kept], [len(trained)])
