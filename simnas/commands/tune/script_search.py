"""A search whose objective is a script."""

import logging
import re
import sys
from contextlib import AbstractContextManager

from simnas.commands.tune.named_files import NamedFiles
from simnas.reports.search_page.words import trial_line
from simnas.search.ask_tell import Search
from simnas.search.budget import Budget
from simnas.search.executors.base import Executor
from simnas.search.executors.scripts.expected import OMISSION
from simnas.search.goals import Goals
from simnas.search.progress import is_watched
from simnas.search.state.confirmation import confirmed_best
from simnas.search.state.trial import Trial
from simnas.search.storage.conditions import Wording
from simnas.support.errors import InputError, inert

_LIKE_A_COUNTER = re.compile(r"(epoch|step|iter|iteration|round)$", re.IGNORECASE)
_log = logging.getLogger("simnas")


class ScriptSearch(Search):
    """It knows its objective by the files in the command, which each trial reads anew."""

    _wording = Wording("--steps", "--final", "--out", "--accept-changes")
    _has_warned = False

    @property
    def has_result(self) -> bool:
        """Whether the journal has a result, even of a cell that the space has lost."""
        guard = self._dispatcher.storage.guard
        return bool(guard and guard.has_result)

    @property
    def confirmed_best(self) -> Trial | None:
        with self._looking():
            return confirmed_best(self._history)

    def running(self, files: NamedFiles) -> AbstractContextManager[None]:
        """Refuse an edit to those files, now and before each trial of the block."""
        return self._training_with(files)

    def run_scripts(self, executor: Executor, budget: Budget, goals: Goals | None = None) -> None:
        self._spend(budget, goals or Goals(), executor, progress=None, callback=self._check)

    def confirm_scripts(self, executor: Executor, top: int, repeats: int) -> None:
        self._confirm(top, repeats, executor, progress=None, callback=self._print_line)

    def _print_line(self, trial: Trial) -> None:
        """Give a pipe or a log a line for an ended trial, since those get no progress bar."""
        if not (sys.stdout.isatty() and is_watched()):
            print(inert(trial_line(trial, self._history.criteria, self.best)), flush=True)

    def _check(self, trial: Trial) -> None:
        self._print_line(trial)
        self._check_curve(trial)
        self._check_metrics(trial)

    def _check_curve(self, trial: Trial) -> None:
        """Refuse a curve with which `--steps` could stop no trial."""
        steps = self._history.steps or 0
        if trial.state != "complete" or steps <= 1 or self._parts.stopping.stopper is None:
            return
        if any(each.curve and each.curve[0][0] < steps for each in self.trials + self.pending):
            return
        cause = (
            f"none has printed {self.objective_name!r} on a line with a whole "
            f'"step" or "epoch" (or the counter that --step names) below --steps {steps}'
        )
        if trial.curve or any(map(_LIKE_A_COUNTER.search, trial.metrics)):
            raise InputError(
                f"no trial can be stopped early, since {cause}. The result of trial {trial.number} "
                "is kept. Mend the script or --steps and add --accept-changes, or add "
                "--stopper none to train every cell to its end"
            )
        if not self._has_warned:  # A script that prints only its result has nothing to stop at.
            self._has_warned = True
            _log.warning("No trial is stopped early, since %s.", cause)

    def _check_metrics(self, trial: Trial) -> None:
        """Stop at once for a misspelt metric, which would waste a long row of trainings."""
        errors = [ended.error or "" for ended in self.trials]
        omissions = [error for error in errors if error.startswith(OMISSION)]
        # It stops only once, since a script may leave a metric out for some cells alone.
        if all(errors) and omissions == [trial.error]:
            raise InputError(
                f"trial {trial.number} failed: {trial.error}\nMend the script or the metric's "
                "name. If only some cells lack that metric, the same command goes on"
            )
