"""Replays a table's learning curves step by step, so that a stopper can end a training early."""

from collections.abc import Callable
from typing import Any

from simnas.algorithms.base import Algorithm
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.goal import Goal
from simnas.algorithms.optuna_peer import OptunaPeer
from simnas.algorithms.optuna_pruners import PRUNERS, OptunaPruner
from simnas.algorithms.result import Result
from simnas.algorithms.stoppers import STOPPERS, Stopper
from simnas.benchmarks.base import Benchmark
from simnas.search.budget import Budget
from simnas.search.dispatcher import Dispatcher
from simnas.search.executors.table import Curve, TableExecutor
from simnas.search.loop import Loop
from simnas.search.results.reading import UNNAMED
from simnas.search.scheduling.scheduler import Scheduler
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.events import Start
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.search.storage.storage import Storage
from simnas.spaces.base import Cell, Space
from simnas.support.errors import InputError, unknown
from simnas.support.users_code import load_object


class _Given:
    """Hands the scheduler an algorithm that has been made already."""

    start = Start("", 0, {})

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm

    def make(self, space: Space, goal: Goal) -> Algorithm:
        return self._algorithm


def replay_curves(
    benchmark: Benchmark,
    algorithm: Algorithm,
    stopper: Any,
    before_training: Callable[[], None],
    pay: Callable[[Cell, Result, int], None],
) -> None:
    """Run the loop of a real search on a table, until no cell is left or a callback raises.

    Args:
        stopper: None, or what `check_stopper` accepts.
        pay: Gets each training's cell and result, and the number of steps that it took.
    """
    source, space = benchmark.source, benchmark.space
    steps = int(benchmark.curve_lengths().max())
    objectives = source.objectives if source.has_criteria else {UNNAMED: source.direction}
    history = History("replay", Criteria(objectives, source.limits), steps)
    stopping = Stopping(_make_stopper(stopper, algorithm, steps), steps)
    scheduler = Scheduler(history, space, _Given(algorithm), stopping)
    dispatcher = Dispatcher(Storage(history, space, scheduler.hear), scheduler)
    lengths: dict[Cell, int] = {}

    def curve_of(cell: Cell) -> Curve:
        before_training()
        scores = benchmark.curve(cell)
        lengths[cell] = len(scores)
        return [
            (score.metrics if source.has_criteria else score.value, score.seconds)
            for score in (scores if stopper else scores[-1:])  # Nothing else would be read.
        ]

    def pay_for(trial: Trial) -> None:
        pay(trial.cell, history.result_of(trial), trial.step if stopper else lengths[trial.cell])

    Loop(dispatcher, TableExecutor(curve_of, dispatcher.reader.naming), Budget(), pay_for).run()


def _make_stopper(stopper: Any, algorithm: Algorithm, steps: int) -> Stopper | None:
    if isinstance(algorithm, OptunaPeer) and stopper in PRUNERS:
        return OptunaPruner(stopper, algorithm, steps)
    return None if stopper is None else _class_of(stopper)(steps)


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
