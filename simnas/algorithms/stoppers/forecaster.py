"""Forecasting how a training will end, from its curve and from those of the search so far.

How far early values can be trusted differs from search to search. So the forecast is made by a
small neural network that is shown the evidence on that, such as the comebacks among the complete
trainings. `tools.fit_forecaster` fits it on searches of real and made-up curves, much as ifBO's
model is fitted on a prior (Rakotoarison et al., 2024).
"""

import json
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from math import exp, log, pi, sinh, sqrt, tanh
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from simnas.algorithms.stoppers.summaries import HALFWAY, LOOKS, Summary
from simnas.support.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("forecaster.json")
_LEADERS = 6
_LOGISTIC_DEVIATION = pi / sqrt(3)


class Complete(NamedTuple):
    """A training that has run to its end."""

    final: float
    summaries: Sequence[Summary]

    def at(self, look: int) -> Summary:
        return self.summaries[min(look, len(self.summaries) - 1)]


class Outlook(NamedTuple):
    """How a training is expected to end."""

    chance: float
    """That of beating the best complete training."""
    merit: float
    deviation: float


class Evidence(NamedTuple):
    """All that a forecast rests on. Its `features` are the same in any unit of the objective."""

    features: Floats
    unit: float
    """A typical size of the differences between merits that are among the features."""
    to_beat: float

    @classmethod
    def of(
        cls, own: Summary, look: int, best_first: Sequence[Complete], levels: Sequence[float]
    ) -> "Evidence":
        """Set a running training beside complete ones, and the `levels` of any others at a look."""
        best, leaders = best_first[0], best_first[:_LEADERS]
        theirs, standings = best.at(look), [each.at(look).level for each in best_first]
        gains = [each.final - each.at(look).level for each in leaders]
        nearest = min(best_first, key=lambda each: abs(each.at(look).level - own.level))
        differences = {
            "lead": own.level - theirs.level,
            "lead at its highest": own.high - theirs.high,
            "last step": own.last - own.level,
            "pace": own.pace,
            "recent pace": own.recent_pace,
            "noise": own.noise,
            "fall from its peak": own.peak - own.level,
            "leap so far": own.leap,
            "reach": own.reach - own.level,
            "reach past the best": own.reach - best.final,
            "the error of the best one's reach": theirs.reach - best.final,
            "the best one's pace": theirs.pace,
            "the best one's noise": theirs.noise,
            "the best one's leap so far": theirs.leap,
            "the best one's leap": best.summaries[-1].leap,
            "the best one's gain": gains[0],
            "the best one's late gain": best.final - best.at(HALFWAY).level,
            "the best one's margin": best.final - best_first[:3][-1].final,
            "largest leap": max(each.summaries[-1].leap for each in leaders),
            "typical gain": median(gains),
            "largest further gain": max(gains) - gains[0],
            "largest comeback": max(
                (loser - winner for winner, loser in combinations(standings[:_LEADERS], 2)),
                default=0.0,
            ),
            "the nearest one's lead": nearest.at(look).level - own.level,
            "the nearest one's end": nearest.final - best.final,
            "typical level": median(levels) - theirs.level,
            "highest level": max(levels) - theirs.level,
        }
        sizes = np.array(list(differences.values()))
        # The roots keep one diverging curve from setting the unit.
        unit = float(np.sqrt(np.abs(sizes)).mean()) ** 2 or 1.0
        pairs = list(combinations(standings, 2))
        agreements = sum((winner > loser) - (winner < loser) for winner, loser in pairs)
        counts = [
            log(LOOKS[look]) + 2,
            1 / own.reports,
            1 / sqrt(len(best_first)),
            (sum(level > own.level for level in levels) + 0.5) / (len(levels) + 1),
            agreements / (len(pairs) + 2),  # This is Kendall's τ of early and final merits.
        ]
        return cls(np.append(np.arcsinh(sizes / unit), counts), unit, best.final)

    def target(self, final: float) -> float:
        """Return a final merit on the scale on which the network predicts it."""
        return float(np.arcsinh((final - self.to_beat) / self.unit))


class Forecaster:
    """A perceptron whose outputs are a logistic distribution of the target, and its chance."""

    def __init__(self, layers: Sequence[tuple[Floats, Floats]]) -> None:
        """Each layer has its weights and its biases."""
        self.layers = layers

    def outlook(self, evidence: Evidence) -> Outlook:
        activations = evidence.features
        for weights, biases in self.layers[:-1]:
            activations = np.tanh(weights @ activations + biases)
        weights, biases = self.layers[-1]
        centre, log_scale, logit = (weights @ activations + biases).tolist()
        width = _LOGISTIC_DEVIATION * exp(log_scale)
        return Outlook(
            chance=(1 + tanh(logit / 2)) / 2,
            merit=evidence.to_beat + evidence.unit * sinh(centre),
            deviation=evidence.unit * (sinh(centre + width) - sinh(centre - width)) / 2,
        )


@cache
def fitted_forecaster() -> Forecaster:
    layers = json.loads(WEIGHTS_FILE.read_bytes())
    return Forecaster([(np.array(weights), np.array(biases)) for weights, biases in layers])
