"""Calling an objective on a trial, and letting it know which trial that is."""

from contextvars import ContextVar
from time import perf_counter
from typing import NamedTuple

from simnas.search.results.outcome import Objective, Outcome, Reporter, evaluate
from simnas.search.results.reading import Naming
from simnas.search.state.trial import Trial

_trial: ContextVar[Trial | None] = ContextVar("trial", default=None)


def current_trial() -> Trial | None:
    """Return the trial for which `Search.run` has called the objective, or None outside of one.

    Its `number` suits the name of a log or a checkpoint. A worker process gets a copy of the trial.
    """
    return _trial.get()


class Task(NamedTuple):
    """An objective, and the names of the metrics that are searched on."""

    objective: Objective
    naming: Naming

    def train(self, trial: Trial, report: Reporter) -> Outcome:
        """Call the objective on a trial's cell, with that trial as the current one."""
        token = _trial.set(trial)
        try:
            return evaluate(self.objective, trial.cell, self.naming, report)
        finally:
            _trial.reset(token)

    def train_apart(self, trial: Trial, report: Reporter) -> Outcome:
        """Train in a worker, where `sys.exit` fails the trial and does not end the program."""
        start = perf_counter()
        try:
            return self.train(trial, report)
        except (SystemExit, KeyboardInterrupt) as error:
            return Outcome.of_error(error, perf_counter() - start)
