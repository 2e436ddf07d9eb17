"""What a model predicts of some cells, and the improvement that is then expected of each."""

from math import erfc, exp, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats
from simnas.support.jit import kernel

_FAR = 25.0  # From this many deviations on, the normal distribution's tail has a simpler form.


class Forecast(NamedTuple):
    """A normal belief about the result of one more training of each of some cells."""

    means: Floats
    deviations: Floats

    def log_expected_improvement(self, to_beat: float | Floats) -> Floats:
        """Return the logarithm, which stays exact far below `to_beat` (Ament et al., 2023)."""
        return _log_expected_improvement(self.means - to_beat, self.deviations)


@kernel
def _log_expected_improvement(leads: Floats, deviations: Floats) -> Floats:
    """Return log E[max(y, 0)] for each normal y with a mean in `leads`, and that deviation."""
    logarithms = np.empty(len(leads))
    for at in range(len(leads)):
        lead = leads[at] / deviations[at]
        log_density = -(lead**2) / 2 - log(2 * pi) / 2
        if lead < -_FAR:
            logarithms[at] = log_density - log(lead**2 + 3)
        else:
            logarithms[at] = log(lead * erfc(-lead / sqrt(2)) / 2 + exp(log_density))
        logarithms[at] += log(deviations[at])
    return logarithms
