"""Moves of a `CategoricalSpace` whose `feasible` ties choices together.

If momentum may be set only for SGD, no single change leads from SGD to Adam. So a change that is
infeasible alone is *repaired*: it takes along the other changes that it needs.
"""

from collections.abc import Callable, Iterable

Picks = tuple[int, ...]


def changed(picks: Picks, at: int, pick: int) -> Picks:
    return (*picks[:at], pick, *picks[at + 1 :])


class Repairs:
    """Repairs changes with the help of `examples`, which are the picks of feasible cells."""

    def __init__(self, examples: Iterable[Picks], is_feasible: Callable[[Picks], object]) -> None:
        self._is_feasible = is_feasible
        self._example_with = {option: picks for picks in examples for option in enumerate(picks)}

    def repaired(self, picks: Picks, at: int, pick: int) -> Picks | None:
        """Return the repair of an infeasible change, unless it has none of its own.

        Several changes may lead to the same cell, which then belongs to the first of them.
        """
        if (target := self._target(picks, at, pick)) is None:
            return None
        for earlier, other in enumerate(target[:at]):
            is_rival = other != picks[earlier] and self._target(picks, earlier, other) == target
            if is_rival and not self._is_feasible(changed(picks, earlier, other)):
                return None
        return target

    def _target(self, picks: Picks, at: int, pick: int) -> Picks | None:
        """Start from an example with the new option, and take back all that can be taken back."""
        if (target := self._example_with.get((at, pick))) is None:
            return None
        for other, wanted in enumerate(picks):
            if other != at and target[other] != wanted:
                nearer = changed(target, other, wanted)
                target = nearer if self._is_feasible(nearer) else target
        return target
