"""BANANAS (White et al., 2021): an ensemble of small networks on the path encoding."""

from itertools import filterfalse, islice
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.cautious import Cautious
from simnas.algorithms.settings import BananasSettings
from simnas.spaces.base import NO_FEATURE, Cell, Space
from simnas.support.arrays import Singles
from simnas.surrogates.mlp import Design, Mlp
from simnas.surrogates.warping import normal_scores

_NETWORK = Design(
    hidden=(20,) * 10, tanh=False, absolute_error=True, epochs=150, batch=32, rate=0.01
)
_MOST_TRAINING_CELLS = 500
_LEAST_CELLS_WITH_A_FEATURE = 2


class Bananas(Cautious, Stepwise):
    """In each round, fits the ensemble anew and trains the mutations that it likes best."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: BananasSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        yield self.starting_cells(self.settings.initial)
        while True:
            self.unused = []  # Every round reads all known values, a warm start's too.
            best_first = self.best_cells(_MOST_TRAINING_CELLS)
            if candidates := self.mutations(best_first):
                yield self.most_promising(best_first, candidates)
            else:
                yield self.random_cells(self.settings.batch)

    def mutations(self, best_first: list[Cell]) -> list[Cell]:
        """Return untried neighbours of the best cells, unless they are likely to fail."""
        candidates: dict[Cell, None] = {}
        for parent in best_first:
            moves = filter(self.is_new, self.space.shuffled_neighbours(parent, self.rng))
            safe = filterfalse(self.is_risky, moves)
            missing = self.settings.candidates - len(candidates)
            candidates.update(dict.fromkeys(islice(safe, missing)))
            if len(candidates) == self.settings.candidates:
                break
        return list(candidates)

    def most_promising(self, trained: list[Cell], candidates: list[Cell]) -> list[Cell]:
        """Return a batch of the candidates, chosen by independent Thompson sampling.

        Each candidate scores one normal draw, with the mean and spread of the ensemble's guesses.
        """
        trained_bits, candidate_bits = self.encoded(trained, candidates)
        merits = normal_scores(np.array([self.values[cell] for cell in trained]))
        networks = (
            Mlp(_NETWORK, trained_bits, merits, self.rng) for _ in range(self.settings.networks)
        )
        guesses = np.array([network.predict(candidate_bits) for network in networks])
        draws = self.rng.normal(guesses.mean(axis=0), guesses.std(axis=0))
        best_first = np.argsort(-draws, kind="stable")
        return [candidates[at] for at in best_first[: self.settings.batch]]

    def encoded(self, trained: list[Cell], candidates: list[Cell]) -> tuple[Singles, Singles]:
        """Return a row of bits for each trained cell, and one for each candidate.

        A column is a path that several trained cells have. In a space without paths, any feature
        may be a column.
        """
        table = self.space.feature_table(trained + candidates)
        rows, columns = np.nonzero(table != NO_FEATURE)
        features, places = np.unique(table[rows, columns], return_inverse=True)
        bits = np.zeros((len(table), len(features)), np.float32)
        bits[rows, places] = 1
        kept = bits[: len(trained)].sum(axis=0) >= _LEAST_CELLS_WITH_A_FEATURE
        if paths := self.space.path_features:
            kept &= (paths.start <= features) & (features < paths.stop)
        bits = bits[:, kept]
        return bits[: len(trained)], bits[len(trained) :]
