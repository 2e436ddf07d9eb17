"""The views that a `Search` and a journal that has been read both offer."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.support.aims import Limit

# The views are imported when they are used, since pandas and scikit-learn are slow to import.
if TYPE_CHECKING:
    from pandas import DataFrame

    from simnas.search.views.snapshot import Snapshot


class Viewable(ABC):
    """Gives the trials, the best of them, a table and importances to whatever has a history."""

    @property
    @abstractmethod
    def _history(self) -> History: ...

    @property
    def direction(self) -> str:
        """Whether the first objective is to "maximize" or to "minimize"."""
        return self._history.direction

    @property
    def objectives(self) -> dict[str, str]:
        """Each objective's direction, by its name."""
        return dict(self._history.objectives)

    @property
    def limits(self) -> dict[str, Limit]:
        """The (least, most) of each limited metric."""
        return dict(self._history.criteria.limits)

    @property
    def objective_name(self) -> str:
        """The name of the metric that a trial's `value` is, or "value" if it has none."""
        return self._history.objective_name

    @property
    def trials(self) -> list[Trial]:
        """The trials that have ended, in the order in which they were asked for."""
        with self._looking():
            return self._history.finished

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been asked for and not yet told."""
        with self._looking():
            return [trial for trial in self._history.pending.values() if not trial.repeat]

    @property
    def earlier(self) -> list[Trial]:
        """The results that were given to `add`."""
        with self._looking():
            return list(self._history.earlier)

    @property
    def repeats(self) -> list[Trial]:
        """The trials in which `confirm` has trained a cell again. They are not among `trials`."""
        with self._looking():
            return list(self._history.repeats.values())

    @property
    def discarded(self) -> list[Trial]:
        """The trials and earlier results that were given to `discard`."""
        with self._looking():
            return list(self._history.discarded)

    @property
    def best(self) -> Trial | None:
        """The best complete trial or earlier result within the limits, by the first objective."""
        with self._looking():
            return self._history.best

    @property
    def front(self) -> list[Trial]:
        """The complete trials within the limits that no other beats in every objective.

        They are ordered by the first objective, so `best` comes first.
        """
        with self._looking():
            return self._history.front

    def is_within_limits(self, trial: Trial) -> bool:
        """Say whether a trial is known to meet every limit."""
        return self._history.is_within(trial)

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return self._history.merit(trial)

    @abstractmethod
    def snapshot(self) -> "Snapshot":
        """Return all trials as they are now, for a report."""

    def to_frame(self) -> "DataFrame":
        """Return a row for each trial, pending or not, and a column for each parameter and metric.

        Limits add the column `within_limits`, and several objectives add `on_front`.
        A parameter or metric whose name is taken gets "parameter_" or "metric_" in front of it.
        """
        from simnas.search.views.frame import trial_frame

        return trial_frame(self.snapshot())

    def importance(self, metric: str | None = None) -> dict[str, float]:
        """Return how much a metric depends on each parameter, or each feature of a graph cell.

        The metric is the first objective by default. The shares add up to 1, and the greatest
        comes first. This needs ten results or more.
        """
        from simnas.search.views.importance import importance_shares

        return importance_shares(self.snapshot(), metric)

    def _repr_html_(self) -> str:
        """Return the report, which a notebook displays."""
        from simnas.reports.search_page.page import notebook_frame

        return notebook_frame(self.snapshot())

    def _looking(self) -> AbstractContextManager[Any]:
        """Keep the history from changing while it is read."""
        return nullcontext()
