"""Checking what a user tells of a training against the search's criteria."""

import logging
from math import isclose
from typing import Any

from simnas.algorithms.criteria import Criteria
from simnas.search.results.metrics import Metrics, masked_metrics
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import SECONDS, Naming, Reading
from simnas.spaces.base import Cell
from simnas.support.errors import InputError, excerpt
from simnas.support.masking import Secrets

_log = logging.getLogger("simnas")


class ResultReader:
    """Reads reports and results, and checks that a result has every metric that counts."""

    def __init__(self, criteria: Criteria) -> None:
        self._criteria = criteria
        self.naming = Naming(tuple(criteria.objectives), tuple(criteria.known))
        self._disputed: set[str] = set()

    def reading(self, cell: Cell, given: Any, seconds: Any, is_final: bool = False) -> Reading:
        """Read a report or a result. Its value is the first objective, whatever its source.

        Only a result gets the known metrics, which would be the same in every report.
        """
        value, seconds, metrics = self.naming.read(given, seconds, is_final)
        metrics = masked_metrics(metrics, cell, Secrets())
        computed = self._criteria.computed(cell)
        self._warn_of_disputes(metrics, computed)
        if self.naming.first_told is None:
            first = computed.get(self.naming.objectives[0], seconds)
            value = None if first is None else float(first)
        return Reading(value, seconds, metrics | computed if is_final else metrics)

    def outcome(self, cell: Cell, given: Any, seconds: Any) -> Outcome:
        """Read a result. A needed metric that is not finite fails it, and a missing one is refused.

        A training that has diverged need not give its other metrics.
        """
        reading = self.reading(cell, given, seconds, is_final=True)
        outcome, numbers = Outcome.of_reading(reading), dict(reading.metrics)
        if reading.seconds is not None:
            numbers[SECONDS] = reading.seconds
        if self.naming.first_told:
            if outcome.error:
                return outcome
            numbers[self.naming.first_told] = reading.value
        lacking = self._criteria.lacking(numbers)
        for name in lacking:
            if name in numbers and numbers[name] is None:
                return outcome._replace(value=None, error=f"its {name} was not finite")
        if lacking:
            raise InputError(
                f"the result for {cell} has no number for {lacking[0]!r}, which is an objective "
                f"or has a limit; add it to the mapping of metrics, {excerpt(reading.metrics)}"
            )
        return outcome

    def _warn_of_disputes(self, told: Metrics, computed: dict[str, float]) -> None:
        for name in told.keys() & computed.keys() - self._disputed:
            metric = told[name]
            if not (isinstance(metric, int | float) and isclose(metric, computed[name])):
                self._disputed.add(name)
                _log.warning(
                    "A training gave %s = %s, but its function in `metrics` gives %s, which counts",
                    *(name, metric, computed[name]),
                )
