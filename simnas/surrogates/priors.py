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


FOR_RANKS = Priors(
    number=LogNormal(16.0, 1.1),
    category=LogNormal(1.0, 1.1),
    part=LogNormal(6.0, 1.1),
    trend=LogNormal(0.8, 1.5),
    noise=LogNormal(0.05, 1.5),
    curvature=None,
)
FOR_RANGES = Priors(
    number=LogNormal(6.0, 1.8),
    category=LogNormal(1.0, 1.8),
    part=LogNormal(3.0, 1.8),
    trend=LogNormal(0.05, 1.5),
    noise=LogNormal(1e-5, 5.0),
    curvature=LogNormal(1.0, 2.0),
)
# A limit needs the values themselves. What it limits, such as a size, is mostly a sum of parts.
FOR_LIMITS = FOR_RANGES._replace(
    number=LogNormal(2.0, 1.8), trend=LogNormal(1.0, 2.0), noise=LogNormal(1e-3, 3.0)
)
