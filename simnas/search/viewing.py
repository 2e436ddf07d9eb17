"""The views that a `Search` and a journal that has been read both offer."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

# The views are imported when they are used, since pandas and scikit-learn are slow to import.
if TYPE_CHECKING:
    from pandas import DataFrame

    from simnas.search.snapshot import Snapshot


class Viewable(ABC):
    """Gives a table and importances to whatever has a snapshot."""

    @abstractmethod
    def snapshot(self) -> "Snapshot":
        """Return all trials as they are now, for a report."""

    def to_frame(self) -> "DataFrame":
        """Return a row for each trial, pending or not, and a column for each parameter and metric.

        Limits add the column `within_limits`, and several objectives add `on_front`.
        A parameter or metric whose name is taken gets "parameter_" or "metric_" in front of it.
        """
        from simnas.search.frame import trial_frame

        return trial_frame(self.snapshot())

    def importance(self, metric: str | None = None) -> dict[str, float]:
        """Return how much a metric depends on each parameter, or each feature of a graph cell.

        The metric is the first objective by default. The shares add up to 1, and the greatest
        comes first. This needs ten results or more.
        """
        from simnas.search.importance import importance_shares

        return importance_shares(self.snapshot(), metric)
