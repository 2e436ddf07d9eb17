"""Training one trial in this process, which is what every executor for Python comes down to."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.objective_call import Objective, ObjectiveCall
from simnas.search.executors.process_tree import new_mark
from simnas.search.executors.running_trial import RunningTrial, as_current
from simnas.search.executors.subprocesses import Subprocesses, children, heeds_sigterm
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import Naming
from simnas.search.signals import SigtermWatch
from simnas.search.state.trial import Trial


class Task:
    """An objective, and the names of the metrics that are searched on."""

    def __init__(self, objective: Objective, naming: Naming) -> None:
        self._objective, self._naming = objective, naming
        self._other_children: set[int] | None = None  # This process had them before any training.

    def train(
        self, trial: Trial, report: Reporter, is_apart: bool = False, mark: str | None = None
    ) -> Ending:
        """Call the objective on a trial's cell, and then clear away what it has left behind.

        Args:
            is_apart: Whether this is a worker, where `sys.exit` fails only the trial.
            mark: The one that the training's processes get, if others must know it.
        """
        if self._other_children is None:
            self._other_children = children()
        start, is_interrupted, is_short = perf_counter(), False, True
        subprocesses = Subprocesses(mark or new_mark())
        with SigtermWatch() as sigterm, subprocesses, _freeing_garbage():
            try:
                outcome, is_short = self._call(trial, report)
            except (SystemExit, KeyboardInterrupt) as error:
                if not is_apart:
                    raise
                outcome = Outcome.of_error(error, perf_counter() - start)
                # Ctrl-C reaches a pool's processes too, maybe before it reaches the search.
                is_interrupted = isinstance(error, KeyboardInterrupt)
        hides_sigterm = sys.platform != "win32" and (
            is_interrupted or subprocesses.were_seen or (is_short and self._has_helpers())
        )
        return Ending(outcome, got_sigterm=sigterm.has_come, hides_sigterm=hides_sigterm)

    def _call(self, trial: Trial, report: Reporter) -> tuple[Outcome, bool]:
        """Return the outcome, and whether it may be cut short, as a failure or a curve may."""
        call = ObjectiveCall(trial.cell, self._naming, report)
        with as_current(RunningTrial(trial, call)):
            outcome = call.run(self._objective)
        return outcome, bool(outcome.error or call.step)

    def _has_helpers(self) -> bool:
        """Say whether processes that this or an earlier training has started are still there."""
        return any(map(heeds_sigterm, children() - (self._other_children or set())))


@contextmanager
def _freeing_garbage() -> Iterator[None]:
    """Free a training's model even if it is in a reference cycle, as hooks often put it.

    A full collection takes longer than a quick objective. It is needed only if the collector has
    meanwhile moved some of the training's objects into the oldest generation.
    """

    def promotions() -> int:
        return sum(generation["collections"] for generation in gc.get_stats()[1:])

    before = promotions()
    yield
    gc.collect(1 if promotions() == before else 2)
