"""A search whose objective is a script."""

import logging
import re
from typing import Any

from simnas.commands.tune.named_files import NamedFiles
from simnas.commands.tune.script import OMISSION
from simnas.search.ask_tell import Search
from simnas.search.results.outcome import Outcome
from simnas.search.state.events import Conditions
from simnas.search.state.trial import Trial
from simnas.search.storage.conditions import Wording
from simnas.support.errors import InputError

_LIKE_A_COUNTER = re.compile(r"(epoch|step|iter|iteration|round)$", re.IGNORECASE)
_log = logging.getLogger("simnas")


class ScriptSearch(Search):
    """It knows its objective by the files in the command, which each trial reads anew."""

    _wording = Wording("--steps", "--out", "--accept-changes")

    def __init__(self, *arguments: Any, files: NamedFiles, **keywords: Any) -> None:
        self._files = files
        self._has_warned = False
        super().__init__(*arguments, **keywords)

    @property
    def has_result(self) -> bool:
        """Whether the journal has a result, even of a cell that the space has lost."""
        return bool(self._experiment and self._experiment.has_result)

    def check_files(self) -> None:
        """Refuse an edited file now, before a trial is retried or an output is replaced."""
        self._keep_conditions()

    def tell(self, trial: Trial, *details: Any, **named: Any) -> None:
        """Keep the result, and then refuse a curve with which `--steps` could stop no trial."""
        super().tell(trial, *details, **named)
        steps = self._history.steps or 0
        if trial.state != "complete" or steps <= 1 or self._stopping.stopper is None:
            return
        if any(each.curve and each.curve[0][0] < steps for each in self.trials + self.pending):
            return
        cause = (
            f"none has printed {self.objective_name!r} on a line with a whole "
            f'"step" or "epoch" below --steps {steps}'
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

    def fail(self, trial: Trial, *details: Any, **named: Any) -> None:
        """Stop at once for a misspelt metric, which would waste a long row of trainings."""
        super().fail(trial, *details, **named)
        errors = [ended.error or "" for ended in self.trials]
        omissions = [error for error in errors if error.startswith(OMISSION)]
        # It stops only once, since a script may leave a metric out for some cells alone.
        if all(errors) and omissions == [trial.error]:
            raise InputError(
                f"trial {trial.number} failed: {trial.error}\nMend the script or the metric's "
                "name. If only some cells lack that metric, the same command goes on"
            )

    def _current_code(self) -> dict[str, str]:
        self._forget_outputs()
        return self._files.digests()

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        with self._turn():
            self._forget_outputs()
            super()._finish(trial, outcome)

    def _forget_outputs(self) -> None:
        """Take what changes during the first whole training for an output of the script.

        Any file that outlasts that training is an input, so a later change to it is an edit.
        """
        experiment = self._experiment
        recorded = experiment.recorded if experiment else None
        if not (experiment and recorded) or experiment.has_run_to_end or not self._history.pending:
            return
        outputs = self._files.forget_outputs(recorded.code)
        inputs = {name: digest for name, digest in recorded.code.items() if name not in outputs}
        if inputs != recorded.code:
            self._store(Conditions(recorded.steps, inputs))
