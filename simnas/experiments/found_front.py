"""Follows the front of one run on a table, and judges it by what the search could not know."""

from operator import ge

from simnas.benchmarks.base import Benchmark
from simnas.experiments.run_record import FrontCell, FrontChange
from simnas.search.budget import Account
from simnas.spaces.base import Cell


class FoundFront:
    """The cells that no other has beaten in every objective, by the results that the run saw."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._members: dict[Cell, tuple[float, ...]] = {}
        self._history: list[tuple[int, float, int, list[Cell]]] = []

    def offer(self, cell: Cell, merits: tuple[float, ...], account: Account) -> None:
        """Take in a complete training that is within the limits."""
        if any(all(map(ge, others, merits)) for others in self._members.values()):
            return
        self._members = {
            member: others
            for member, others in self._members.items()
            if not all(map(ge, merits, others))
        }
        self._members[cell] = merits
        self._history.append((account.queries, account.seconds, account.steps, [*self._members]))

    def changes(self) -> list[FrontChange]:
        return [
            FrontChange(queries, seconds, steps, self._benchmark.missed_share(cells))
            for queries, seconds, steps, cells in self._history
        ]

    def cells(self) -> list[FrontCell]:
        """Return the last front, from the worst in the first objective."""
        names = self._benchmark.source.objectives
        return [
            FrontCell(str(cell), [self._benchmark.mean(cell).metrics[name] for name in names])
            for cell in sorted(self._members, key=self._members.__getitem__)
        ]
