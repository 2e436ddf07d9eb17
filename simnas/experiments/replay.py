"""Replays a table's learning curves step by step, so that a stopper can end a training early."""

from typing import Any

from simnas.algorithms.base import Algorithm
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.optuna_peer import OptunaPeer
from simnas.algorithms.optuna_pruners import PRUNERS, OptunaPruner
from simnas.algorithms.result import Result
from simnas.algorithms.stoppers import STOPPERS, Stopper
from simnas.benchmarks.base import Benchmark
from simnas.spaces.base import Cell
from simnas.support.errors import InputError, unknown
from simnas.support.users_code import load_object


class Replay:
    """The trainings of one run. Only the steps that a stopper lets pass are seen and paid for."""

    def __init__(
        self,
        benchmark: Benchmark,
        algorithm: Algorithm,
        stopper: Any,
        criteria: Criteria | None = None,
    ) -> None:
        """`stopper` is None, or what `check_stopper` accepts."""
        if criteria and stopper is not None:
            raise InputError(
                "stoppers are compared on one objective without limits; leave out the stopper"
            )
        self._criteria = criteria
        self._benchmark, self._sign = benchmark, benchmark.source.sign
        steps = int(benchmark.curve_lengths().max())
        self._stopper: Stopper | None = None
        if isinstance(algorithm, OptunaPeer) and stopper in PRUNERS:
            self._stopper = OptunaPruner(stopper, algorithm, steps)
        elif stopper is not None:
            self._stopper = _class_of(stopper)(steps)

    def train(self, cell: Cell) -> tuple[Result, int]:
        """Return the result of a training, and the number of steps that it took."""
        curve, stopper = self._benchmark.curve(cell), self._stopper
        if self._criteria:
            return self._criteria.result(curve[-1].metrics, curve[-1].seconds), len(curve)
        result = Result.of(self._sign * curve[-1].value, curve[-1].seconds)
        if stopper is None:
            return result, len(curve)
        for step, point in enumerate(curve, 1):
            if stopper.report(cell, step, self._sign * point.value):
                result = Result.of(stopper.estimate(cell), point.seconds, step)
                break
        stopper.finish(cell, result)
        return result, result.step or len(curve)


def check_stopper(stopper: Any, algorithm: Any) -> None:
    """Refuse anything but a stopper's name, a subclass of `Stopper`, or a sampler's pruner."""
    if stopper not in PRUNERS:
        _class_of(stopper)
    elif not str(algorithm).startswith("optuna:"):
        raise InputError(
            f"{stopper} works only with Optuna's samplers, as in optuna:TPESampler+{stopper}; "
            f"give other algorithms one of {', '.join(STOPPERS)}"
        )


def _class_of(stopper: Any) -> type[Stopper]:
    if isinstance(stopper, str):
        if stopper in STOPPERS:
            return STOPPERS[stopper]
        if ":" not in stopper:
            raise unknown("stopper", stopper, [*STOPPERS, *PRUNERS])
        stopper = load_object(stopper)
    if not (isinstance(stopper, type) and issubclass(stopper, Stopper)):
        raise InputError(
            f"each run makes its own stopper; give a name or a subclass of Stopper, not {stopper!r}"
        )
    return stopper
