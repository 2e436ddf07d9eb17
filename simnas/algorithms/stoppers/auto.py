"""The default stopper: a training goes on while its chance of winning is worth the steps."""

from collections import defaultdict, deque

from simnas.algorithms.result import Result
from simnas.algorithms.stoppers.base import Stopper
from simnas.algorithms.stoppers.forecaster import Complete, Evidence, Outlook, fitted_forecaster
from simnas.algorithms.stoppers.lengths import Lengths
from simnas.algorithms.stoppers.summaries import HUGE, LOOKS, Summary, look_at, summaries
from simnas.spaces.base import Cell

_BEST_COMPARED, _LATEST_COMPARED = 12, 60  # These keep a look quick, however long the search.
_FEWEST_REPORTS, _EARLY = 3, 0.2  # Early on, a look waits until a curve can show how it bends.
_SLACK = 0.01  # Shares of a training that differ by less count as the same.
_MOST_TRAININGS = 30  # The least chance falls no further, as the forecasts of rarer ones are poor.
_HOPELESS = 0.1  # No audit is spent on a training with less than this share of the least chance.


class AutoStopper(Stopper):
    """Stops a training that trails the best one, if it is unlikely enough to end ahead of it.

    A search that has spent n whole trainings finds a better cell about once in the next n. So the
    *least chance* that a training needs is the share of it that is left, over n, times `boldness`.

    Only complete trainings show how far early values mislead. So a few trailing ones are *audited*:
    they run to their end, for up to `audited_share` of all steps.
    """

    boldness = 0.25
    audited_share = 0.1

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(steps)
        self._lengths, self._longest = Lengths(), 0
        self._spent = self._spent_on_audits = 0.0  # Both are in steps.
        self._audited: set[Cell] = set()
        self._looks: dict[Cell, int] = {}
        self._outlooks: dict[Cell, Outlook] = {}
        self._levels: dict[int, deque[tuple[Cell, float]]] = defaultdict(deque)
        """The latest trainings to reach each look, with their levels there."""
        self._completes: dict[Cell, tuple[float, Complete]] = {}
        """The complete trainings that have been summarised, with the length that they had then."""

    def should_stop(self, cell: Cell, step: int) -> bool:
        self._outlooks.pop(cell, None)
        if not self._longest or cell in self._audited:
            return False
        length = self._length_of(cell)
        look = look_at(step, length)
        is_early = len(self._curves[cell]) < _FEWEST_REPORTS and step < _EARLY * length
        if is_early or not self._looks.get(cell, -1) < look < len(LOOKS) - 1:
            return False
        self._looks[cell] = look
        own = summaries(self._curves[cell], length)[-1]
        best_first = list(map(self._complete, self._best(_BEST_COMPARED)))
        levels = self._levels_at(look, cell, own)
        # A shorter training reports at fewer shares, and must not be read at a later one.
        while best_first and look >= 0 and best_first[0].at(look).share > own.share + _SLACK:
            look -= 1
        if not best_first or look < 0 or own.level >= best_first[0].at(look).level:
            return False
        outlook = self.outlook(cell, Evidence.of(own, look, best_first, levels))
        left, whole = length - step, self.steps or self._longest
        least_chance = self.boldness * left / min(self._spent, _MOST_TRAININGS * whole)
        if outlook.chance >= least_chance:
            return False
        can_audit = self._spent_on_audits + left <= self.audited_share * self._spent
        if can_audit and outlook.chance >= _HOPELESS * least_chance:
            self._audited.add(cell)
            self._spent_on_audits += left
            return False
        self._outlooks[cell] = outlook
        return True

    def outlook(self, cell: Cell, evidence: Evidence) -> Outlook:
        """Return how that cell's training is expected to end."""
        return fitted_forecaster().outlook(evidence)

    def estimate(self, cell: Cell) -> float:
        if cell in self._diverged or cell not in self._outlooks:
            return super().estimate(cell)
        return min(self._outlooks[cell].merit, self._finals[self.leaders[0]])

    def deviation(self, cell: Cell) -> float:
        return self._outlooks[cell].deviation if cell in self._outlooks else 0.0

    def finish(self, cell: Cell, result: Result) -> None:
        last_step = max(self._curves.get(cell, [0]))
        super().finish(cell, result)
        self._spent += last_step
        self._audited.discard(cell)
        self._looks.pop(cell, None)
        self._outlooks.pop(cell, None)
        if cell in self._finals and last_step:
            self._lengths.learn(cell, last_step)
            self._longest = max(self._longest, last_step)

    def forget(self, cell: Cell) -> None:
        super().forget(cell)
        self._completes.pop(cell, None)
        for look, latest in self._levels.items():
            self._levels[look] = deque(entry for entry in latest if entry[0] != cell)

    def _length_of(self, cell: Cell) -> float:
        """Return a training's length. Curves are compared at the same share of theirs."""
        return self._lengths.of(cell) or self.steps or self._longest

    def _complete(self, cell: Cell) -> Complete:
        length = self._length_of(cell)
        if cell not in self._completes or self._completes[cell][0] != length:
            final = max(-HUGE, min(self._finals[cell], HUGE))
            complete = Complete(final, summaries(self._curves[cell], length))
            self._completes[cell] = length, complete
        return self._completes[cell][1]

    def _levels_at(self, look: int, cell: Cell, own: Summary) -> list[float]:
        """Add a training's level to those at a look, and return the ones that count for it."""
        latest, is_shown = self._levels[look], self.is_shown
        latest.append((cell, own.level))
        if len(latest) > _LATEST_COMPARED:
            latest.popleft()
        return [level for other, level in latest if not is_shown or is_shown(other)]
