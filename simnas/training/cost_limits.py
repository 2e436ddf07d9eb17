"""Limits on what the final network of an image search may cost."""

from collections.abc import Iterable, Mapping
from math import inf

import numpy as np

from simnas.spaces.base import Cell
from simnas.support.aims import Limit
from simnas.support.errors import InputError
from simnas.training.candidates import LATENCY, Candidates

_DRAWS, _DESCENTS = 500, 5


class CostLimits:
    """The least and the most of each limited cost, and the test of a candidate against them."""

    def __init__(self, limits: Mapping[str, Limit], candidates: Candidates) -> None:
        self._limits, self._candidates = dict(limits), candidates
        self.on_size = {name: limit for name, limit in limits.items() if name != LATENCY}
        self.has_latency = LATENCY in limits
        self.refused: set[Cell] = set()
        """The candidates that have been found to break a limit."""

    def __str__(self) -> str:
        return " and ".join(
            f"{name}{relation}{bound:.10g}"
            for name, limit in self._limits.items()
            for relation, bound in zip((">=", "<="), limit, strict=True)
            if bound is not None
        )

    def are_met(self, candidate: Cell) -> bool:
        """Say whether the candidate meets all limits. It is measured only if its size does."""
        if self._excess(candidate, self.on_size) or self._excess(candidate, self._limits):
            self.refused.add(candidate)
            return False
        return True

    def check_sizes(self) -> None:
        """Refuse limits on size if descents from the nearest random candidates all end outside."""

        def excess(candidate: Cell) -> float:
            return self._excess(candidate, self.on_size)

        if not self.on_size:
            return
        space, rng = self._candidates.space, np.random.default_rng(0)
        ends = []
        for end in sorted((space.sample(rng) for _ in range(_DRAWS)), key=excess)[:_DESCENTS]:
            while excess(end):
                nearer = min(space.neighbours(end), key=excess)
                if excess(nearer) >= excess(end):
                    break
                end = nearer
            else:
                return
            ends.append(end)
        raise self._unmet(ends, self.on_size)

    def unmet(self) -> InputError:
        """Return the error for a search in which every candidate has been refused."""
        return self._unmet(self.refused, self._limits)

    def _unmet(self, tried: Iterable[Cell], names: Iterable[str]) -> InputError:
        nearest = min(tried, key=lambda candidate: self._excess(candidate, names))
        costs = " and ".join(
            f"{name} = {self._candidates.cost(name, nearest):,}" for name in names
        ) + (" (latency is in milliseconds)" if LATENCY in names else "")
        return InputError(
            f"no network was found with {self}: the nearest has {costs}. Loosen the limit, or "
            "change the final network's width or depth"
        )

    def _excess(self, candidate: Cell, names: Iterable[str]) -> float:
        """Return how far those costs lie outside their limits, as a sum of shares."""
        total = 0.0
        for name in names:
            least, most = self._limits[name]
            cost = self._candidates.cost(name, candidate)
            below = -inf if least is None else least - cost
            above = -inf if most is None else cost - most
            total += max(below, above, 0) / cost
        return total
