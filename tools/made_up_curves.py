"""Made-up tuning tasks whose learning curves mislead, each in a way that real ones do."""

from collections.abc import Mapping
from zlib import crc32

import numpy as np

from simnas import Choice, Float, ParameterSpace
from simnas.support.arrays import Floats

KINDS = (
    "parallel",  # Early values tell all.
    "slow",  # The best cells start slowly.
    "crossing",  # The better a cell ends, the slower it starts.
    "drop",  # The best cells trail until their learning rate drops.
    "drop time",  # The step of that drop is searched, and a late one is best.
    "cosine",
    "overfit",
    "noisy",
    "length",  # The number of epochs is searched, under a cosine schedule.
    "mixed",
)
_SHAPES = (lambda t: np.exp(-t), lambda t: (1 + t) ** -0.7, lambda t: 1 / (1 + t**2))
_SAMPLE_SIZE = 1000


class MadeUpTask:
    """A loss to minimize. The seed draws its space, its hills and the strength of each effect.

    The first parameter is like a learning rate or a model's size. Its best value is high, and that
    is also where curves are slow, or are held back by their noise.
    """

    def __init__(self, kind: str, seed: int, steps: int | None = None) -> None:
        self._seed = seed
        rng = self._rng = np.random.default_rng([seed, KINDS.index(kind)])
        width = int(rng.integers(2, 7))
        self.steps = steps or int(rng.choice([8, 15, 25, 50, 100, 200]))
        self._effects = {kind}
        if kind == "mixed":
            self._effects = {each for each in KINDS[:-2] if rng.random() < 0.35}
        self._names = [f"x{place}" for place in range(width)]
        parameters = {name: Float(0, 1) for name in self._names}
        lengths = sorted({max(self.steps * eighths // 8, 2) for eighths in (1, 2, 4, 6, 8)})
        self.space = ParameterSpace(
            parameters | ({"epochs": Choice(lengths)} if kind == "length" else {})
        )

        self._optimum = np.append(
            [rng.uniform(0.7, 1.1), rng.uniform(0.6, 1)], rng.random(width - 2)
        )
        self._weights = rng.lognormal(0, 0.8, width)
        self._weights[0] = self._weights.max() * self._between(0.3, 1.5)
        self._waves = rng.normal(0, 2.5, (2, width, 8)), rng.uniform(0, 2 * np.pi, (2, 8))
        self._roughness, self._luck = self._between(0.02, 0.3), self._between(0.005, 0.15)
        bowls = (rng.random((_SAMPLE_SIZE, width)) - self._optimum) ** 2 @ self._weights
        self._least, self._spread = bowls.min(), bowls.std()
        self._tail = self._between(0.05, 1.2)

        self._shape, self._height = _SHAPES[rng.integers(3)], self._between(1, 15)
        self._starts_alike = rng.random() < 0.6
        self._time, self._time_spread = self._between(0.01, 0.25), self._between(0.01, 0.6)
        self._slowness, self._steepness = rng.uniform(1, 3.5), rng.uniform(0, 3)
        self._drop, self._drop_speed = rng.uniform(0.3, 0.85), self._between(20, 100)
        self._held_back, self._overfit = self._between(0.4, 5), self._between(0.3, 3)
        is_noisy = "noisy" in self._effects
        self._noise = self._between(0.1, 0.7) if is_noisy else self._between(0.002, 0.1)
        self._noise *= is_noisy or rng.random() < 0.8

    def curve(self, cell: Mapping[str, float]) -> Floats:
        """Return the loss after each step, which is the same whenever the cell is trained."""
        rng = np.random.default_rng([self._seed, crc32(str(cell).encode())])
        point = np.array([cell[name] for name in self._names])
        steps, rate = int(cell.get("epochs", self.steps)), point[0] - 0.5
        done = np.arange(1, steps + 1) / steps
        frequencies, phases = self._waves
        hills, pace = np.cos(point @ frequencies + phases).sum(axis=1) / 2
        gap = ((point - self._optimum) ** 2 @ self._weights - self._least) / self._spread
        gap += self._roughness * hills + self._luck * rng.normal()
        gap = np.expm1(self._tail * gap) / self._tail + 0.5 * np.log2(self.steps / steps)

        time = self._time * np.exp(self._time_spread * pace)
        if "crossing" in self._effects:
            time *= np.exp(self._slowness * (1 / (1 + max(gap, 0)) - 0.5))
        if "slow" in self._effects:
            time *= np.exp(self._slowness * rate)
        height = (
            max(self._height + 1.5 - gap, self._height / 10) if self._starts_alike else self._height
        )
        losses = gap + height * (self._shape(done / time) - self._shape(1 / time))
        schedule = self._schedule(done, point[1])
        losses += self._held_back * np.exp(self._steepness * rate) * (schedule - schedule[-1])
        if "overfit" in self._effects:
            losses += self._overfit * np.exp(2 * (point[-1] - point[0])) * np.maximum(done - 0.3, 0)
        return losses + self._noise * np.exp(rate) * (1 + 3 * schedule) / 4 * rng.standard_t(
            4, steps
        )

    def _schedule(self, done: Floats, drop_time: float) -> Floats:
        """Return the learning rate at each share of a training, as a share of the first."""
        if self._effects & {"drop", "drop time"}:
            drop = self._drop * (0.2 + 0.8 * drop_time if "drop time" in self._effects else 1)
            return np.exp(-self._drop_speed * np.maximum(done - drop, 0))
        if self._effects & {"cosine", "length"}:
            return (1 + np.cos(np.pi * done)) / 2
        return np.ones(len(done))

    def _between(self, least: float, most: float) -> float:
        return float(np.exp(self._rng.uniform(np.log(least), np.log(most))))
