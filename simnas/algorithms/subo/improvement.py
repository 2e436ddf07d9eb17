"""The improvement that is expected of a cell, as a logarithm (Ament et al., 2023)."""

from math import erfc, exp, log, pi, sqrt

import numpy as np

from simnas.support.arrays import Floats
from simnas.support.jit import kernel

_FAR = 25.0  # From this many deviations on, the normal distribution's tail has a simpler form.


@kernel
def log_expected_improvement(leads: Floats, deviations: Floats) -> Floats:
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
