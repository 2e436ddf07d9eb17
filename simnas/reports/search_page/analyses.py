"""The parts of a report that take seconds to work out, and so are kept between refreshes."""

from typing import Any

import numpy as np

from simnas.reports.search_page.embedding import embedding_of
from simnas.search.views.importance import Importance, importance_of
from simnas.search.views.snapshot import Snapshot
from simnas.support.errors import InputError

_GROWTH_BETWEEN_ANALYSES = 1.05


class Analyses:
    """The importances for the `explained` metric or else for each objective, and the network."""

    def __init__(self, explained: str | None = None) -> None:
        self._explained = explained
        self._results = 0
        self._conditions: Any = None
        self.importances: dict[str, Importance | str] = {}
        """By metric. A text says why there are none."""
        self.network: dict[str, Any] | None = None

    def update(self, snapshot: Snapshot) -> None:
        """Work them out anew, unless the search has merely gained a few more results."""
        results = int(np.isfinite(snapshot.final_values).sum())
        conditions = snapshot.identity, snapshot.limits, snapshot.discarded_count
        has_grown = not self._results <= results <= _GROWTH_BETWEEN_ANALYSES * self._results
        if has_grown or conditions != self._conditions:
            metrics = [self._explained] if self._explained else snapshot.objectives
            self.importances = {metric: _importance(snapshot, metric) for metric in metrics}
            self.network = embedding_of(snapshot)
            self._results, self._conditions = results, conditions

    def shares_of(self, metric: str) -> dict[str, float]:
        """Return the importances for a metric, if they are known and beat chance."""
        found = self.importances.get(metric)
        return found.shares if isinstance(found, Importance) else {}


def _importance(snapshot: Snapshot, metric: str) -> Importance | str:
    try:
        found = importance_of(snapshot, metric)
    except InputError as error:
        return str(error)
    if found.is_reliable:
        return found
    return (
        "the cells foretell the values of held-out trials no better than chance might "
        f"(rank correlation {found.agreement:.2f}); more trials may help"
    )
