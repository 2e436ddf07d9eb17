"""What the Gaussian process believes about its hyperparameters before any result."""

from typing import NamedTuple


class LogNormal(NamedTuple):
    median: float
    deviation: float
    """The standard deviation of the logarithm."""


class Priors(NamedTuple):
    """A prior for each hyperparameter. Weights are further divided by the number of terms."""

    number: LogNormal
    category: LogNormal
    part: LogNormal
    trend: LogNormal
    noise: LogNormal
    curvature: LogNormal | None
    """The prior of a logarithmic warping. Without one, the process works on ranks."""
    trust: LogNormal = LogNormal(0.2, 2.0)
    roughness: LogNormal | None = None
    """Without one, values are taken to change smoothly with the numbers."""
    skew: LogNormal | None = None
    """The prior of each number's input warping. Without one, the numbers are taken as they are."""


FOR_RANKS = Priors(
    number=LogNormal(16.0, 1.1),
    category=LogNormal(1.0, 1.1),
    part=LogNormal(6.0, 1.1),
    trend=LogNormal(0.8, 1.5),
    noise=LogNormal(0.05, 1.5),
    curvature=None,
)
FOR_CHOICES = Priors(
    number=LogNormal(6.0, 1.4),
    category=LogNormal(1.0, 1.4),
    part=LogNormal(3.0, 1.4),
    trend=LogNormal(0.3, 2.0),
    noise=LogNormal(0.03, 2.0),
    curvature=LogNormal(1.0, 1.5),
    trust=LogNormal(0.01, 4.5),  # A hint has to prove itself, since most of its error is noise.
    roughness=LogNormal(0.1, 2.5),
    skew=LogNormal(1.0, 1.0),
)
# Cells can lie arbitrarily close only among ranges, and homing in needs their tiny differences.
# There the weights must be free to differ far more, too.
FOR_RANGES = FOR_CHOICES._replace(
    number=LogNormal(6.0, 1.8),
    category=LogNormal(1.0, 1.8),
    part=LogNormal(3.0, 1.8),
    noise=LogNormal(1e-5, 5.0),
    curvature=LogNormal(1.0, 2.0),
)
# What is limited, such as a size, is mostly a smooth sum of parts.
FOR_LIMITS = Priors(
    number=LogNormal(2.0, 1.8),
    category=LogNormal(1.0, 1.8),
    part=LogNormal(3.0, 1.8),
    trend=LogNormal(1.0, 2.0),
    noise=LogNormal(1e-3, 3.0),
    curvature=LogNormal(1.0, 2.0),
)
