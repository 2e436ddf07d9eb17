"""Test functions to minimise. No optimum lies at the centre of its space.

The standard ones are defined in Surjanovic and Bingham's Virtual Library of Simulation Experiments.
"""

from collections.abc import Callable, Mapping, Sequence
from math import cos, e, log2, log10, pi, sin
from typing import Any

import numpy as np

from simnas import Choice, Float, FunctionBenchmark, Int, ParameterSpace
from simnas.support.arrays import Floats

Cell = Mapping[str, Any]

# All these functions vary by 1 or more, so no user would pay for a gain below this.
TOLERANCE = 1e-4

_HARTMANN_DEPTHS = np.array([1, 1.2, 3, 3.2])
_HARTMANN_STEEPNESS = {
    3: np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]),
    6: np.array(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
    ),
}
_HARTMANN_WELLS = {
    3: np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]),
    6: np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    ),
}


def branin(x: Floats) -> float:
    valley = x[1] - 5.1 / (4 * pi**2) * x[0] ** 2 + 5 / pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


def six_hump_camel(x: Floats) -> float:
    a, b = x
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def hartmann(x: Floats) -> float:
    squares = (x - _HARTMANN_WELLS[len(x)] / 10_000) ** 2
    return -_HARTMANN_DEPTHS @ np.exp(-(_HARTMANN_STEEPNESS[len(x)] * squares).sum(axis=1))


def rosenbrock(x: Floats) -> float:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def ackley(x: Floats) -> float:
    funnel = -20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
    return funnel - np.exp(np.mean(np.cos(2 * pi * x))) + 20 + e


def levy(x: Floats) -> float:
    w = 1 + (x - 1) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(pi * w[:-1] + 1) ** 2))
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def styblinski_tang(x: Floats) -> float:
    return np.sum(x**4 - 16 * x**2 + 5 * x) / 2


def on_a_box(
    function: Callable[[Floats], float],
    sides: Sequence[tuple[float, float]],
    optimum: float,
    idle: int = 0,
) -> FunctionBenchmark:
    """Return the function on those ranges, with `idle` further parameters that have no effect."""
    ranges = {f"x{at}": Float(low, high) for at, (low, high) in enumerate(sides)}
    names = tuple(ranges)
    ranges |= {f"idle{at}": Float(0, 1) for at in range(idle)}

    def objective(cell: Cell) -> float:
        return function(np.array([cell[name] for name in names]))

    source = f"the test function {function.__name__} of {len(names)} numbers"
    return _benchmark(ranges, objective, optimum, source + (f" and {idle} idle" if idle else ""))


def made_up_network() -> FunctionBenchmark:
    """Mix logarithmic ranges, integers and names. The best rate depends on depth and activation."""
    ranges = {
        "rate": Float(1e-6, 1, log=True),
        "decay": Float(1e-8, 0.1, log=True),
        "dropout": Float(0, 0.8),
        "layers": Int(1, 12),
        "width": Int(8, 1024, log=True),
        "activation": ["tanh", "relu", "gelu", "elu"],
        "norm": ["none", "batch", "layer"],
    }

    def loss(cell: Cell) -> float:
        handicap, shift = {"tanh": (0.5, -1), "relu": (0.1, 0.4), "gelu": (0, 0), "elu": (0.2, 1)}[
            cell["activation"]
        ]
        excess = log10(cell["rate"]) + 1.9 - shift + 0.1 * (cell["layers"] - 9)
        return (
            np.log1p(excess**2 * (4 if excess > 0 else 1))
            + 0.02 * (log10(cell["decay"]) + 5.6) ** 2
            + 2 * (cell["dropout"] - 0.17) ** 2
            + 0.01 * (cell["layers"] - 9) ** 2
            + 0.04 * log2(cell["width"] / 300) ** 2
            + handicap
            + {"none": 0.3, "batch": 0, "layer": 0.08}[cell["norm"]]
        )

    return _benchmark(ranges, loss, 0, "a made-up loss of a network")


def made_up_boosting() -> FunctionBenchmark:
    """Mix logarithmic ranges, integers and names. Rate and trees trade off along a valley."""
    ranges = {
        "rate": Float(1e-4, 1, log=True),
        "trees": Int(10, 2000, log=True),
        "depth": Int(1, 16),
        "penalty": Float(1e-4, 1e3, log=True),
        "rows": Float(0.1, 1, step=0.05),
        "growth": ["level", "leaf", "symmetric"],
        "loss": ["squared", "absolute", "huber", "quantile"],
    }

    def loss(cell: Cell) -> float:
        handicap, depth = {"level": (0.12, 7), "leaf": (0, 4), "symmetric": (0.05, 11)}[
            cell["growth"]
        ]
        return (
            0.6 * np.hypot(1, 2 * log10(cell["rate"] * cell["trees"] / 25))
            - 0.6
            + 0.1 * log10(cell["trees"] / 700) ** 2
            + 0.15 * log2(cell["depth"] / depth) ** 2
            + 0.1 * np.log1p((log10(cell["penalty"]) - 1.2) ** 2)
            + (cell["rows"] - 0.8) ** 2
            + handicap
            + {"squared": 0.1, "absolute": 0.25, "huber": 0, "quantile": 0.5}[cell["loss"]]
        )

    return _benchmark(ranges, loss, 0, "a made-up loss of boosted trees")


def made_up_optimisers() -> FunctionBenchmark:
    """Have two sets of conditions. The branch with the optimum is not the best one on average."""
    ranges = {
        "rate": Float(1e-5, 1, log=True),
        "optimiser": ["adam", "sgd", "rmsprop"],
        "beta": Float(0.5, 1, when={"optimiser": ["adam"]}),
        "epsilon": Float(1e-10, 1e-2, log=True, when={"optimiser": ["adam", "rmsprop"]}),
        "momentum": Float(0, 1, when={"optimiser": ["sgd"]}),
        "schedule": ["constant", "steps"],
        "drops": Int(1, 10, when={"schedule": ["steps"]}),
        "factor": Float(0.01, 1, log=True, when={"schedule": ["steps"]}),
    }

    def loss(cell: Cell) -> float:
        rate = log10(cell["rate"])
        if cell["optimiser"] == "sgd":
            total = np.log1p((rate + 1.1) ** 2) + 1.5 * (cell["momentum"] - 0.85) ** 2
        else:
            total = 0.5 * np.log1p((rate + 3.3) ** 2) + 0.01 * (log10(cell["epsilon"]) + 7.5) ** 2
            total += 0.1 + (cell["beta"] - 0.92) ** 2 if cell["optimiser"] == "adam" else 0.25
        if cell["schedule"] == "constant":
            return total + 0.15
        return total + 0.01 * (cell["drops"] - 3) ** 2 + 0.2 * log10(cell["factor"] / 0.3) ** 2

    return _benchmark(ranges, loss, 0, "a made-up loss of optimisers")


def made_up_models() -> FunctionBenchmark:
    """Nest conditions two deep. The branch with the optimum is not the best one on average."""
    ranges = {
        "features": Float(0, 1),
        "model": ["linear", "forest", "kernel"],
        "penalty": Float(1e-4, 1e4, log=True, when={"model": ["linear", "kernel"]}),
        "depth": Int(1, 20, when={"model": ["forest"]}),
        "leaf": Int(1, 100, log=True, when={"model": ["forest"]}),
        "kernel": Choice(["radial", "polynomial"], when={"model": ["kernel"]}),
        "gamma": Float(1e-5, 10, log=True, when={"kernel": ["radial"]}),
        "degree": Int(1, 6, when={"kernel": ["polynomial"]}),
    }

    def loss(cell: Cell) -> float:
        shared = (cell["features"] - 0.73) ** 2
        if cell["model"] == "forest":
            return shared + 0.12 + 0.002 * (cell["depth"] - 14) ** 2 + 0.05 * log10(cell["leaf"])
        penalty = log10(cell["penalty"])
        if cell["model"] == "linear":
            return shared + 0.3 + 0.02 * (penalty + 1) ** 2
        if cell["kernel"] == "polynomial":
            return shared + 0.18 + 0.03 * (penalty - 0.5) ** 2 + 0.05 * (cell["degree"] - 2) ** 2
        gamma = log10(cell["gamma"]) + 3.1
        return shared + 0.3 * np.log1p(gamma**2 + 0.5 * (penalty - 1.8 + gamma) ** 2)

    return _benchmark(ranges, loss, 0, "a made-up loss of three kinds of model")


def _benchmark(
    ranges: Mapping[str, Any], objective: Callable[[Cell], float], optimum: float, source: str
) -> FunctionBenchmark:
    return FunctionBenchmark(
        ParameterSpace(ranges),
        objective,
        direction="minimize",
        optimum=optimum,
        tolerance=TOLERANCE,
        source=source,
    )
