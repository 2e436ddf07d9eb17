"""Moves of a `CategoricalSpace` whose `feasible` ties choices together.

If momentum may be set only for SGD, no single change leads from SGD to Adam. So a change that is
infeasible alone is *repaired*: it takes along the other changes that it needs.
"""

from functools import cached_property

from simnas.spaces.feasible_cells import FeasibleCells
from simnas.spaces.parameters.cell import Configuration

_DRAWS_FOR_EXAMPLES = 500


class Repairs:
    """Repairs changes with the help of some random feasible cells, the *examples*."""

    def __init__(self, feasible: FeasibleCells) -> None:
        self._feasible = feasible

    def repaired(self, cell: Configuration, at: int, pick: int) -> Configuration | None:
        """Return the repair of an infeasible change, unless it has none of its own.

        Several changes may lead to the same cell, which then belongs to the first of them.
        """
        if (target := self._target(cell, at, pick)) is None:
            return None
        for earlier, other in enumerate(target.picks[:at]):
            is_rival = other != cell.picks[earlier] and self._target(cell, earlier, other) == target
            if is_rival and not self._feasible.test(cell.changed(earlier, (other, None))):
                return None
        return target

    def _target(self, cell: Configuration, at: int, pick: int) -> Configuration | None:
        """Start from an example with the new option, and take back all that can be taken back."""
        if (target := self._example_with.get((at, pick))) is None:
            return None
        for other, wanted in enumerate(cell.picks):
            if other != at and target.picks[other] != wanted:
                nearer = target.changed(other, (wanted, None))
                target = nearer if self._feasible.test(nearer) else target
        return target

    @cached_property
    def _example_with(self) -> dict[tuple[int, int], Configuration]:
        examples = self._feasible.examples(_DRAWS_FOR_EXAMPLES)
        return {option: cell for cell in examples for option in enumerate(cell.picks)}
